"""The one exception that is meant for users' eyes."""


class Refused(ValueError):
    """Input that cannot be used. The message names the cause and, where there is one, the remedy.

    The command line prints it, pages show it and the API answers 400 with it.
    """
