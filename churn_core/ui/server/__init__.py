"""What the server does around the pages: who is asking, what they may fetch, and starting warm."""
