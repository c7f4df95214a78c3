"""Code shared by the engines: ONNX sessions, padding, the lexicon and model tokenizers."""
