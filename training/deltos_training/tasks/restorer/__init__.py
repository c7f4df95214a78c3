"""Training the restorer."""
