"""Authentication, admission limits and error sanitizing, for gRPC and HTTP alike."""
