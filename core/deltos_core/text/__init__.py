"""Greek text: normalization, the tag set and tokenization."""
