"""The engines, and the applications that serve them."""
