"""What a model says of itself: how it did on what training held back, its budget, and what to do about both."""

from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict

_WORTH_A_WARNING = 0.2  # Of the examples tried.
_ENOUGH_NONE_S = 10.0  # Of the footage that was tried, which is a fifth of it.


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class ClassForecast(_Record):
    """How one class did on examples and footage that had taught and tuned nothing."""

    label: str
    tried: int
    found: int
    confused_with: dict[str, int] = {}
    """The other classes that fired during this one's examples, and how often."""
    false_triggers: int | None = None
    """In footage of no action. None if there was none to try."""
    none_s: float = 0.0
    """How long that footage was."""
    people: int | None = None
    """How many taught the class. Examples without a subject count as one person."""
    odd_examples: tuple[str, ...] = ()
    """The names of the examples that are unlike the rest of the class."""
    sensitivity: float | None = None
    """The class's during the test. A later turn of the dial does not change the figures."""
    recall: tuple[float, ...] = ()
    """At each of `sensitivity.MARKS`, the share that was found of the tried examples at other paces and reaches."""


class ClassBudget(_Record):
    label: str
    sensitivity: tuple[float, float]
    """Like the other fields, before the budget and within it."""
    false_triggers: tuple[int, int]
    recall: tuple[float, float] | None
    """From `ClassForecast.recall`, where the model has it."""


class Budget(_Record):
    """How each class's sensitivity was set for a wanted rate of false triggers."""

    per_hour: float
    seconds: float
    """Of the footage."""
    at_most_per_hour: float
    """The rate that the footage rules out with 95 % confidence, for movement of the same kind."""
    classes: tuple[ClassBudget, ...]

    def summary(self) -> list[str]:
        fired = sum(row.false_triggers[1] for row in self.classes)
        minutes = self.seconds / 60
        lines = [
            f"{fired} false triggers are left in {minutes:.1f} minutes of footage. "
            f"For movement like it, that shows a rate under {self.at_most_per_hour:.3g} an hour."
        ]
        if fired > self.per_hour * self.seconds / 3600:
            lines.append("Even a sensitivity of 0 is over the budget. Train on this footage as `none`.")
        elif 0 < self.per_hour < self.at_most_per_hour:
            lines.append(f"To show {self.per_hour:g} an hour takes at least {180 / self.per_hour:.0f} minutes.")
        return lines


def advice(forecast: Sequence[ClassForecast]) -> list[str]:
    """What would make the model better, the most pressing first."""
    lines = []
    for row in forecast:
        lines += [
            f"{name} is unlike the rest of {row.label}. Look at it, and remove it if it went wrong."
            for name in row.odd_examples
        ]
    lines += filter(None, map(_weakness, forecast))
    if forecast and all(row.none_s < _ENOUGH_NONE_S for row in forecast):
        tried = "Little" if any(row.none_s for row in forecast) else "No"
        lines.append(
            f"{tried} other activity was tried, so false triggers are unknown. "
            "Record a minute or two of what people otherwise do there, as `none`."
        )
    if forecast and all(row.people == 1 for row in forecast):
        lines.append(
            "As far as the examples say, one person taught it all. For other players, add a second one's takes."
        )
    return lines


def _weakness(row: ClassForecast) -> str | None:
    least = _WORTH_A_WARNING * row.tried
    if not row.tried:
        return f"{row.label} has one example, so none could be held back. Add two more."
    rivals = [rival for rival, count in row.confused_with.items() if count >= least]
    if rivals:
        return f"{row.label} is confused with {' and '.join(rivals)}. Add examples, or make them differ more."
    if row.tried - row.found >= least:
        return f"{row.label} is often missed. Add examples, and remove any that went wrong."
    if row.false_triggers:
        return f"{row.label} fired on other activity. Record more of that as `none`, or lower its sensitivity."
    return None
