"""Text normalization and editorial notation for the restorer and the attributor."""
