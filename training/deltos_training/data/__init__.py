"""Conversion of the published treebanks and corpora to training arrays."""
