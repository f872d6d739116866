"""The server's settings. Each is also a `KINECUE_*` variable, and a flag of `kinecue serve`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, FilePath, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from kinecue.recognizer import MAX_BODIES

DEFAULT_PORT = 8000


def _split(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _own_port(value: object) -> object:
    """For a service named kinecue, Kubernetes sets KINECUE_PORT to an address like tcp://10.0.0.1:8000."""
    return DEFAULT_PORT if isinstance(value, str) and value.startswith("tcp://") else value


Tokens = Annotated[list[SecretStr], NoDecode, BeforeValidator(_split)]
Origin = Annotated[str, Field(pattern=r"^[a-z][a-z0-9+.-]*://[^/*\s]+/?$")]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="KINECUE_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: Annotated[int, BeforeValidator(_own_port)] = Field(DEFAULT_PORT, ge=0, le=65535)
    data_dir: Path = Path("kinecue-data")
    redis: SecretStr | None = None
    tracker_dir: Path | None = None

    token: Tokens = []
    send_token: Tokens = []
    subscribe_token: Tokens = []
    watch_token: Tokens = []
    manage_token: Tokens = []
    allow_origin: Annotated[list[Origin], NoDecode, BeforeValidator(_split)] = []
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None

    max_sessions: PositiveInt = 1000
    max_subscribers: PositiveInt = 1000
    max_bodies: PositiveInt = MAX_BODIES
    max_waiting: PositiveInt = 256
    max_events: PositiveInt = 100_000
    hello_s: PositiveFloat = 10
    stall_s: PositiveFloat = 20
    keep_sessions_s: float = Field(3600, ge=1)
    keep_events_s: float = Field(86400, ge=1)

    log_format: Literal["text", "json"] | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
