"""Export of trained networks as checked artifacts."""
