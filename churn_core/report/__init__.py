"""Private: self-contained HTML documents."""
