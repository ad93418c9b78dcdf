"""The commands as functions. Each imports only the workflow it needs, to start quickly."""
