"""Whom to contact, why, and whether it worked."""
