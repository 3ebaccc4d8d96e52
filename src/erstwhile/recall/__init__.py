"""From a question to the moments that answer it: reading, paths, ranking, history rule, verdict."""
