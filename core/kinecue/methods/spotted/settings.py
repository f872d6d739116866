"""What `--set` can change in how a judge runs live."""

from typing import ClassVar

from pydantic import Field

from kinecue.method import Settings


class SpottedSettings(Settings):
    adjustable: ClassVar[tuple[str, ...]] = ("commit_at", "window")

    effort: float = Field(0.5, ge=0.01, le=20, description="Scales the time spent on training the spotter.")
    commit_at: float = Field(0.7, ge=0, le=1, description="The progress through an action at which it triggers.")
    window: float = Field(0, ge=0, le=60, description="Judge the last so many seconds, and not the spotted action.")
