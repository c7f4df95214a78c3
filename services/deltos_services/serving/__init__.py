"""The services as Ray Serve applications, and the local server that runs them."""
