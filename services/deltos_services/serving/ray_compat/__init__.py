"""Every use of Ray's and grpcio's private members, which is why their versions are pinned."""
