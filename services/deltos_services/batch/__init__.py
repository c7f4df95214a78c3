"""Resumable, incremental annotation of a directory of works."""
