"""Metadata of the works in a corpus."""
