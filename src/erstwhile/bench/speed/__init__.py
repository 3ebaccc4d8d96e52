"""How fast and how small: timings on a large store of real sentences."""
