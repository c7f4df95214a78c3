"""The web page, the JSON API and the UDPipe API, backed by any SDK client."""
