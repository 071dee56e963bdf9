"""The HTTP service. Its modules need the extra `serve`."""
