"""Fixture data and process control that the tests share."""
