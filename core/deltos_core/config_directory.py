"""The location of the current user's token, server records and caches."""

from pathlib import Path


def get_config_directory() -> Path:
    """Return the directory of this user's private files."""
    return Path.home() / ".deltos"
