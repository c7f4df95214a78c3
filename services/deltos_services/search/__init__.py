"""Corpus queries: a subset of Grew's language, run by DuckDB over a cached Parquet index."""
