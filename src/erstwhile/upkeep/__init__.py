"""Looking after a store: forgetting, exporting, copying, checking and repairing."""
