"""The one error that is the user's to mend."""


class ChurnError(ValueError):
    """A mistake in a file, a flag or a choice. The message names cause and remedy."""
