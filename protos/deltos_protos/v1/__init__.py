"""The proto package deltos.v1."""
