"""Private: reading, typing, column roles, checks and summaries."""
