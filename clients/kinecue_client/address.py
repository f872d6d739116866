"""Where a server is, and the token that it wants."""

import os
from urllib.parse import quote, urlsplit

from kinecue_client.errors import ClientError, UnreachableError

DEFAULT_URL = "http://127.0.0.1:8000"

_SCHEMES = {"http": "http", "ws": "http", "https": "https", "wss": "https"}


class Address:
    def __init__(self, url: str | None, token: str | None) -> None:
        given = (url or os.environ.get("KINECUE_URL") or DEFAULT_URL).strip()
        try:
            parts = urlsplit(given if "://" in given else f"http://{given}")
            usable = parts.scheme in _SCHEMES and (parts.hostname or "").encode("idna") and parts.port != 0
        except ValueError:
            usable = False
        # The message leaves the address out, because its user or query part may hold a secret.
        if not usable or "@" in parts.netloc or parts.query or parts.fragment or " " in given:
            raise ClientError(f"A server's address looks like {DEFAULT_URL}. A token goes in KINECUE_TOKEN.")
        self.url = f"{_SCHEMES[parts.scheme]}://{parts.netloc}{parts.path.rstrip('/')}"
        self.token = (token or os.environ.get("KINECUE_TOKEN") or "").strip() or None
        if self.token and not (self.token.isascii() and self.token.isprintable()):
            raise ClientError("The token may hold only printable ASCII characters. Check KINECUE_TOKEN.")
        self.local = parts.hostname in ("localhost", "127.0.0.1", "::1")
        """Whether to pass by the environment's proxy, which cannot reach this machine and must not see its token."""

    def socket(self, path: str) -> str:
        return f"ws{self.url.removeprefix('http')}{path}"

    def unreachable(self, cause: object) -> UnreachableError:
        reason = "connection refused" if isinstance(cause, ConnectionRefusedError) else str(cause)
        return UnreachableError(
            f"No server answers at {self.url} ({reason.rstrip('.') or 'timed out'}). "
            "Start one with `kinecue serve`, or set KINECUE_URL."
        )


def segment(name: str) -> str:
    """A name as one step of a path, whatever it holds."""
    return quote(name, safe="", errors="replace").replace(".", "%2E")
