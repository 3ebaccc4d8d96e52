"""Exchanges and conversations as work. All of it is derived from the records when asked for, and quotes them."""
