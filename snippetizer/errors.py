"""The errors that a user can put right."""


class SnippetizerError(Exception):
    """Bad input, settings or files. The message names the cause, and commands print it without a traceback."""


class ArgumentError(SnippetizerError, ValueError):
    """An argument that a caller of the library got wrong."""


class MissingExtraError(SnippetizerError):
    """A feature needs packages that a plain install leaves out."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(f"{feature} needs the '{extra}' extra. In the project's folder, run: pip install '.[{extra}]'")
