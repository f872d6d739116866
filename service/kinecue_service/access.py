"""Who may do what: tokens with scopes, and the guard against other sites' pages."""

import hashlib
import hmac
from contextlib import suppress
from ipaddress import ip_address
from typing import Literal, get_args
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

from kinecue_service.errors import ServiceError
from kinecue_service.settings import Settings

Scope = Literal["send", "subscribe", "watch", "manage"]
SCOPES: tuple[Scope, ...] = get_args(Scope)


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def _is_exposed(connection: HTTPConnection) -> bool:
    """`kinecue serve` refuses to start like this, but another ASGI server may listen anywhere."""
    with suppress(ValueError):
        address = (connection.scope.get("server") or ("",))[0]
        return not ip_address(address.removeprefix("::ffff:")).is_loopback
    return False


def _hashed(token: str) -> bytes:
    """Of one length, so that a comparison's time tells nothing about a token's length either."""
    return hashlib.sha256(token.encode(errors="replace")).digest()


class Access:
    def __init__(self, settings: Settings) -> None:
        self._grants = [
            (_hashed(token.get_secret_value()), scope)
            for scope in SCOPES
            for token in (*settings.token, *getattr(settings, f"{scope}_token"))
        ]
        self.needs_token = bool(self._grants)
        self.origins = [origin.lower().rstrip("/") for origin in settings.allow_origin]

    def scopes(self, token: str | None) -> set[Scope]:
        if not self.needs_token:
            return set(SCOPES)
        given = _hashed(token or "")
        return {scope for known, scope in self._grants if hmac.compare_digest(given, known)}

    def check_token(self, token: str | None, *scopes: Scope) -> None:
        """The token must have one of these scopes."""
        held = self.scopes(token)
        if not held:
            cause = "The token is not valid" if token else "This server needs a token"
            raise ServiceError("unauthorized", f"{cause}. Commands read theirs from KINECUE_TOKEN.")
        if held.isdisjoint(scopes):
            raise ServiceError("forbidden", f"This needs a token with the scope {' or '.join(scopes)}.")

    def check_site(self, connection: HTTPConnection) -> None:
        """Refuse another site's page, also one whose name has been pointed at this machine."""
        if not self.needs_token and _is_exposed(connection):
            raise ServiceError("forbidden", "This server has no token, so it serves loopback only. Set KINECUE_TOKEN.")
        headers = connection.headers
        host, origin = headers.get("host", "").lower(), headers.get("origin", "").lower()
        if origin and origin not in self.origins and origin.partition("://")[2] != host:
            raise ServiceError("forbidden", "Pages from this origin are refused. Start the server with --allow-origin.")
        if not self.needs_token and not self._is_known(host):
            raise ServiceError("forbidden", "This host name is served only with a token. Use localhost, or set one.")

    def _is_known(self, host: str) -> bool:
        with suppress(ValueError):
            if is_loopback(urlsplit(f"//{host}").hostname or ""):
                return True
        return any(origin.partition("://")[2] == host for origin in self.origins)
