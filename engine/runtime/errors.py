"""The error that users are meant to read."""


class InputError(Exception):
    """Unusable input. The message names the cause and the remedy."""
