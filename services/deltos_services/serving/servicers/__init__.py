"""The gRPC servicers: message conversion, batching and scheduling around `pipeline.py`."""
