"""What can go wrong between a client and its server."""

from kinecue.errors import KinecueError


class ClientError(KinecueError):
    """A client cannot go on."""


class UnreachableError(ClientError):
    """No server answered. Trying again later may work."""


class RefusedError(ClientError):
    """The server said no, and would say so again."""

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        """One of `kinecue.protocol.ErrorCode`, if the server gave one."""
