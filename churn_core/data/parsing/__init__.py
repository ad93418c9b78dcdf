"""Turning the cells of a raw table into numbers, dates and categories."""
