import gc
from pathlib import Path
from typing import Annotated, Any

import typer

from kinecue.errors import SettingError, first_problem


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


Text = str | None
Count = int | None
Seconds = float | None
File = Path | None


def command(
    context: typer.Context,
    host: Annotated[Text, _option("HOST", "The address to serve on. Default: 127.0.0.1. Others need a token.")] = None,
    port: Annotated[Count, _option("PORT", "Default: 8000.")] = None,
    data_dir: Annotated[File, _option("DIR", "The folder of the SQLite store. Default: kinecue-data.")] = None,
    redis: Annotated[Text, _option("URL", "Use this Redis as the store, which replicas can share.")] = None,
    tracker_dir: Annotated[File, _option("DIR", "Has the camera's tracker files, so none is downloaded.")] = None,
    token: Annotated[Text, _option("TOKEN,...", "May do everything. The variable keeps it out of `ps`.")] = None,
    send_token: Annotated[Text, _option("TOKEN,...", "May send frames and classify clips.")] = None,
    subscribe_token: Annotated[Text, _option("TOKEN,...", "May subscribe to transitions, and read metrics.")] = None,
    watch_token: Annotated[Text, _option("TOKEN,...", "May watch skeletons.")] = None,
    manage_token: Annotated[Text, _option("TOKEN,...", "May manage models.")] = None,
    allow_origin: Annotated[list[str] | None, _option("ORIGIN", "Let this site's pages in. Repeatable.")] = None,
    tls_cert: Annotated[File, _option("FILE", "Serve HTTPS and WSS with this PEM certificate.")] = None,
    tls_key: Annotated[File, _option("FILE", "The certificate's key, if it has a file of its own.")] = None,
    max_sessions: Annotated[Count, _option("N", "Default: 1000.")] = None,
    max_subscribers: Annotated[Count, _option("N", "Viewers count too. Default: 1000.")] = None,
    max_bodies: Annotated[Count, _option("N", "At once in a session. Default: 16.")] = None,
    max_waiting: Annotated[Count, _option("N", "A session's uncommitted transitions. Default: 256.")] = None,
    max_events: Annotated[Count, _option("N", "Transitions kept for replay. Default: 100000.")] = None,
    hello_s: Annotated[Seconds, _option("SECONDS", "The time to send the first message. Default: 10.")] = None,
    stall_s: Annotated[Seconds, _option("SECONDS", "How long a client may stop reading. Default: 20.")] = None,
    keep_sessions_s: Annotated[Seconds, _option("SECONDS", "How long a session can resume. Default: 3600.")] = None,
    keep_events_s: Annotated[Seconds, _option("SECONDS", "How long transitions replay. Default: 86400.")] = None,
    log_format: Annotated[Text, _option("text|json", "Default: text on a terminal, and otherwise json.")] = None,
    log_level: Annotated[Text, _option("LEVEL", "debug, info, warning or error. Default: info.")] = None,
) -> None:
    """Run the server. Each option is also a variable: --max-sessions is KINECUE_MAX_SESSIONS."""
    gc.disable()  # Until the server is ready. Imports make a great many objects, and no garbage.
    from pydantic import ValidationError

    from kinecue_service.server import serve
    from kinecue_service.settings import Settings

    if data_dir and redis:
        raise SettingError("Give either --data-dir or --redis, not both.")
    given = {name: value for name, value in context.params.items() if value not in (None, ())}
    try:
        settings = Settings(**given | ({"redis": None} if data_dir else {}))
    except ValidationError as error:
        raise SettingError(f"Bad setting, {first_problem(error)}.") from None
    serve(settings)
