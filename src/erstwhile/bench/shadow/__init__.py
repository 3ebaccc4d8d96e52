"""Shadow replay: real queries through two configurations, and blind judging of where they differ."""
