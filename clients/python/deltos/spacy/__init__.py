"""Deltos as a spaCy pipeline component. spaCy finds it through entry points."""
