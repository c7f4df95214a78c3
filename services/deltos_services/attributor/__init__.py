"""Chronological and geographical attribution of inscriptions and papyri."""
