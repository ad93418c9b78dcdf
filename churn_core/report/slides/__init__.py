"""A document as a PowerPoint deck, with native charts and tables."""
