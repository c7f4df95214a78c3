"""The rules for token, sentence and chunk boundaries, which `deltos_core.tokenizer` applies."""
