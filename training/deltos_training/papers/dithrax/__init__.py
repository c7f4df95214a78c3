"""Dithrax, the baseline tagger, parser and lemmatizer of Celano (2024)."""
