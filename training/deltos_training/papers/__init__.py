"""The published models and baselines that Deltos is compared with."""
