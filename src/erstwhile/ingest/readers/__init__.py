"""One module per format. Each has a `READER`."""
