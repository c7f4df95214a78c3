"""Documents, Greek text, file formats, artifact manifests and errors."""
