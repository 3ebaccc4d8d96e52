"""Bring histories and documents in. Hooks import `keys` from here, so this module imports nothing."""
