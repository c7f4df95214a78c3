"""Preparing training records from published inscriptions and papyri."""
