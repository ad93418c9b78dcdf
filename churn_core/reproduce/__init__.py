"""Private: what is particular to each paper."""
