"""The routine: scoring, monitoring, reporting and housekeeping."""
