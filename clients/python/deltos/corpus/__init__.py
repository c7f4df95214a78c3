"""Downloading the public corpora."""
