"""Structured logs and Prometheus metrics. No metric is labelled with a user's text."""

import json
import logging
import sys
import time
from datetime import UTC, datetime

from prometheus_client import Counter, Gauge, Histogram

from kinecue_service.settings import Settings

FRAMES = Counter("kinecue_frames", "Frames answered.")
BAD_FRAMES = Counter("kinecue_bad_frames", "Frames refused.")
TRANSITIONS = Counter("kinecue_transitions", "Transitions that this replica has committed.")
CLOSES = Counter("kinecue_closes", "WebSockets that the server closed.", ["code"])
GAPS = Counter("kinecue_gaps", "Times that the log was found to have lost something.")
STORE_ERRORS = Counter("kinecue_store_errors", "Commits that failed, and were tried again.")
DAMAGED = Counter("kinecue_damaged_records", "Stored records that could not be read.")
SESSIONS = Gauge("kinecue_sessions", "Sessions on this replica.")
SUBSCRIBERS = Gauge("kinecue_subscribers", "Subscribers and viewers on this replica.")
WAITING = Gauge("kinecue_waiting_transitions", "Transitions that are not yet committed.")
STORE_HEALTHY = Gauge("kinecue_store_healthy", "1 while the store takes commits.")
_BUCKETS = (0.001, 0.003, 0.01, 0.033, 0.1, 0.3, 1, 3)
COMMIT_SECONDS = Histogram("kinecue_commit_seconds", "Time for a batch of commits.", buckets=_BUCKETS)
LOOP_DELAY = Histogram("kinecue_loop_delay_seconds", "How late the event loop runs a timer.", buckets=_BUCKETS)

_logger = logging.getLogger("kinecue")
_quiet_until: dict[str, float] = {}
_SELDOM_S = 30


def log(message: str, level: int = logging.INFO, **fields: object) -> None:
    """`message` is fixed text. What varies, and above all what users wrote, goes in `fields`."""
    _logger.log(level, message, extra={"fields": fields})


def log_seldom(message: str, level: int, **fields: object) -> None:
    """For what may happen many times a second."""
    if time.monotonic() >= _quiet_until.get(message, 0):
        _quiet_until[message] = time.monotonic() + _SELDOM_S
        log(message, level, **fields)


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        when = datetime.fromtimestamp(record.created, UTC)
        level, message, fields = record.levelname.lower(), record.getMessage(), getattr(record, "fields", {})
        trace = self.formatException(record.exc_info) if record.exc_info else ""
        if self._as_json:
            line = {"time": when.isoformat(timespec="milliseconds"), "level": level, "message": message, **fields}
            return json.dumps(line | ({"exception": trace} if trace else {}), default=str)
        details = "".join(f" {key}={value!r}" for key, value in fields.items())
        return f"{when.astimezone():%H:%M:%S} {level:7} {message}{details}\n{trace}".rstrip()


def start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(settings.log_format == "json" if settings.log_format else not sys.stderr.isatty()))
    # Libraries stay at warnings: below that, uvicorn and websockets log query strings and messages.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    _logger.setLevel(settings.log_level.upper())
