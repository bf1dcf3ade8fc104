"""The toolchain's one error."""


class ToolchainError(Exception):
    """A source cannot be built. The message gives the place, the cause and the remedy."""
