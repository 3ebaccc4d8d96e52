"""Pure functions on text: no store, no model, no clock."""
