"""Metrics and scoring, without torch."""
