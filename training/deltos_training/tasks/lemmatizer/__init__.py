"""Training the lemmatizer."""
