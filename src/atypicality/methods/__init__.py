"""One module a test."""
