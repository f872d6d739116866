"""MediaPipe's native code writes some fifty lines of notes to standard error, and has no setting to stop it."""

import os
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_STDERR = 2
_NOTE = re.compile(rb"(INFO|WARNING|VERBOSE): \S|[IW]\d{4} ")
_lock = threading.RLock()


@contextmanager
def hushed() -> Iterator[None]:
    """Drops those notes. Errors, and whatever other threads write meanwhile, come out at the end."""
    with _lock, tempfile.TemporaryFile() as held, os.fdopen(os.dup(_STDERR), "wb") as stderr:
        try:
            os.dup2(held.fileno(), _STDERR)
            yield
        finally:
            os.dup2(stderr.fileno(), _STDERR)
            held.seek(0)
            stderr.writelines(line for line in held if not _NOTE.match(line))
