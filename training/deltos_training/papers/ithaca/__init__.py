"""Ithaca (Assael et al. 2022): one transformer for restoration and for date and place attribution."""
