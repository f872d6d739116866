"""Running one replica: check the set-up, open the port and the store, serve, and stop without losing anything."""

import asyncio
import gc
import os
import signal
import socket
import ssl
import sys

from threadpoolctl import threadpool_limits

from kinecue_service.access import Access, is_loopback
from kinecue_service.app import create_app
from kinecue_service.errors import StartError
from kinecue_service.settings import Settings
from kinecue_service.telemetry import log, start_logging
from kinecue_service.transport import direct

_NEW_TOKEN = 'python -c "import secrets; print(secrets.token_urlsafe())"'


def serve(settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl-C. It takes over the process: its logging, signals and garbage collector."""
    if not is_loopback(settings.host) and not Access(settings).needs_token:
        raise StartError(
            f"Serving on {settings.host} needs a token. Make one with `{_NEW_TOKEN}`, and set KINECUE_TOKEN to it."
        )
    _check_tls(settings)
    start_logging(settings)
    with (
        _bind(settings) as listener,
        asyncio.Runner(loop_factory=direct.loop_factory()) as runner,
    ):
        runner.run(_serve(settings, listener))


async def _serve(settings: Settings, listener: socket.socket) -> None:
    app = create_app(settings)
    async with app.router.lifespan_context(app):  # Not left to uvicorn, which would turn a refusal into a traceback.
        replica = app.state.replica
        server = direct.Server(app, settings.tls_cert, settings.tls_key, replica.drain)
        _tune_process()
        for number in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises them again once it has stopped.
            signal.signal(number, server.handle_exit)
        host, port = f"[{settings.host}]" if ":" in settings.host else settings.host, listener.getsockname()[1]
        url = f"{'https' if settings.tls_cert else 'http'}://{host}:{port}"
        log("Serving", url=url, store=type(replica.store).__name__)
        await server.serve([listener])
    log("Stopped")


def _check_tls(settings: Settings) -> None:
    if settings.tls_key and not settings.tls_cert:
        raise StartError("--tls-key needs --tls-cert.")
    if settings.tls_cert:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(settings.tls_cert, settings.tls_key, password="")
        except ssl.SSLError:
            raise StartError("--tls-cert and --tls-key must be a PEM certificate and its unencrypted key.") from None


def _bind(settings: Settings) -> socket.socket:
    """Bound before the slow part of starting, so that a port in use is told at once. uvicorn listens when ready."""
    listener = socket.socket(socket.AF_INET6 if ":" in settings.host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    try:
        # On Windows this option would let two servers share the port.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
        listener.bind((settings.host, settings.port))
    except OSError as error:
        listener.close()
        raise StartError(
            f"Cannot serve on {settings.host}:{settings.port}: {error.strerror}. Choose another --port or --host."
        ) from None
    return listener


def _tune_process() -> None:
    if sys.platform == "linux":  # The usual soft limit of 1,024 open files is below the limit of connections.
        import resource

        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    threadpool_limits(1)
    # The loop gives up the interpreter's lock at every socket call, and must not wait 5 ms for it each time.
    sys.setswitchinterval(0.0002)
    gc.freeze()
    gc.enable()
