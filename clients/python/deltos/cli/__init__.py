"""The `deltos` command."""
