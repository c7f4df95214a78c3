"""The baselines that the trained models are measured against."""
