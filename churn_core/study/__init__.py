"""Private: the benchmark protocol, its tasks, tuning and statistics."""
