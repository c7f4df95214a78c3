"""Training the attributor."""
