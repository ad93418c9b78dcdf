"""Whom an action changes, learnt from a randomised experiment."""
