"""The comparison of models in Celano (2024, section 4)."""
