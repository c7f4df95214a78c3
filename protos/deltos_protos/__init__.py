"""The gRPC API: .proto files, with their generated stubs beside them."""
