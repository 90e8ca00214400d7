"""The one error that users are meant to read."""


class GaugewiseError(ValueError):
    """Bad input or an impossible request, told in one line that says what to do."""
