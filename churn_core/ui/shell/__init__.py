"""What every page starts with: the frame, the gate, the session and the cache."""
