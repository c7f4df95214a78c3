"""The lemmatizer, which ranks candidate lemmas for a form and its tag."""
