"""Readings of a text that need a lexicon: word segmentation, and old Attic spelling."""
