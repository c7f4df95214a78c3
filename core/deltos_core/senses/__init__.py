"""The sense model's inputs and results: snippets, their corpora and tables, and fits."""
