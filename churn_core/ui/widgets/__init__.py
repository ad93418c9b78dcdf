"""Elements that are drawn the same way on every page."""
