"""The sense model's artifact: lemma vectors and bundled fits, and simulated data for tests."""
