"""Private: drift and performance by group."""
