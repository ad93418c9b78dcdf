"""Private: one module per user task, shared by pages, commands and the API."""
