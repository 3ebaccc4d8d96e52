"""What is true: facts, beliefs, replacements and causes."""
