"""Restoration of lacunae in inscriptions and papyri."""
