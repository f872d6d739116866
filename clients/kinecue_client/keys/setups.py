"""A set-up for a game, kept in a TOML file."""

import tomllib
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from kinecue.errors import first_problem
from kinecue_client.keys.bindings import KeysError

_MAX_BYTES = 2**16
_Table = dict[str, str | int]  # A digit key is easily written without its quotes.


class Setup(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    source: str = "webcam"
    model: str = "starter"
    people: int | None = Field(None, ge=1, le=16)
    pause_key: str = "f8"
    keys: _Table = {}
    left: _Table = {}
    right: _Table = {}

    def bindings(self) -> list[str]:
        """As they are written on the command line."""
        tables = {"": self.keys, "left.": self.left, "right.": self.right}
        return [f"{side}{cause}={keys}" for side, table in tables.items() for cause, keys in table.items()]


def load_setup(path: Path) -> Setup:
    """The files that it names are looked for beside it first."""
    with path.open("rb") as file:
        data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise KeysError(f"{path} is over the limit of {_MAX_BYTES >> 10} KiB for a set-up.")
    try:
        setup = Setup.model_validate(tomllib.loads(data.decode("utf-8-sig")))
    except ValidationError as error:
        raise KeysError(
            f"{path} is not a set-up ({first_problem(error)}). "
            'Put lines such as jump = "space" or "crouch>0.3" = "down" under [keys], [left] or [right].'
        ) from None
    except (ValueError, RecursionError) as error:
        raise KeysError(f"{path} is not TOML in UTF-8: {error}.") from None
    for field in ("source", "model"):
        beside = path.parent / getattr(setup, field)
        if beside.is_file():
            setattr(setup, field, str(beside))
    return setup
