"""Bands, rates and other descriptions of a labelled table."""
