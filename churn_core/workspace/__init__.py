"""Private: storage and migrations."""
