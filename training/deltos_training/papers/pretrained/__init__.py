"""Parsers and lemmatizers fine-tuned from pretrained transformers. Only these need `transformers`."""
