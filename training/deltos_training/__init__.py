"""Data preparation, networks, training, export and evaluation."""
