"""How well does it work? Exams, metrics and statistics, all through the public API."""
