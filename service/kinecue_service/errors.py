"""What the service refuses, and how each refusal looks over HTTP and on a WebSocket."""

import logging

from kinecue.errors import KinecueError, LayoutError, ModelError
from kinecue.protocol import CloseCode, Error, ErrorCode
from kinecue_service.telemetry import log_seldom

_ANSWERS: dict[ErrorCode, tuple[int, CloseCode]] = {
    "unauthorized": (401, CloseCode.UNAUTHORIZED),
    "forbidden": (403, CloseCode.FORBIDDEN),
    "unknown_model": (404, CloseCode.UNKNOWN_MODEL),
    "not_found": (404, CloseCode.BAD_REQUEST),
    "timeout": (408, CloseCode.NO_GREETING),
    "conflict": (409, CloseCode.TAKEN_OVER),
    "too_large": (413, CloseCode.TOO_LARGE),
    "busy": (503, CloseCode.TRY_LATER),
    "store_unavailable": (503, CloseCode.TRY_LATER),
}


class ServiceError(KinecueError):
    """Raise it in any route, and the client gets its code and its sentence."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.error = Error(code=code, message=message)
        self.status, self.close_code = _ANSWERS.get(code, (400, CloseCode.BAD_REQUEST))

    def __reduce__(self) -> tuple[type["ServiceError"], tuple[ErrorCode, str]]:
        """So that it can be raised in the worker process."""
        return ServiceError, (self.error.code, self.error.message)


class StoreError(ServiceError):
    """The store is down, slow or full. A write that raises this may or may not have happened."""

    def __init__(self, cause: object = "it is not answering", full: bool = False) -> None:
        super().__init__("store_unavailable", "The server's store is unavailable. Try again in a moment.")
        self.cause = str(cause).rstrip(".")
        """For the log, not for clients: it may name the store's address."""
        self.full = full


class StartError(KinecueError):
    """The server cannot start as it is set up."""


def refusal(error: KinecueError) -> ServiceError:
    if isinstance(error, ServiceError):
        return error
    if isinstance(error, LayoutError):
        return ServiceError("bad_layout", str(error))
    return ServiceError("bad_model" if isinstance(error, ModelError) else "bad_request", str(error))


def noted(error: ServiceError) -> ServiceError:
    """A client is not told why the store failed it, so the log is."""
    if isinstance(error, StoreError):
        log_seldom("The store failed a request", logging.ERROR, cause=error.cause)
    return error
