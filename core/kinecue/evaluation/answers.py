"""What a model said about a stream or a clip, beside the truth."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from kinecue.arrays import Array, Floats
from kinecue.classification import FEWEST_FRAMES
from kinecue.evaluation.streams import label_of
from kinecue.evaluation.triggers import match_triggers
from kinecue.messages import Label
from kinecue.model import Model
from kinecue.recognizer import recognize
from kinecue.recording import Recording, Span


class Trigger(NamedTuple):
    frame: int
    label: str
    confidence: float
    claim: Span | None
    """The action that it was right about."""


class Outcome(NamedTuple):
    """An action and its answer. Without a truth it is a false trigger, and without an answer a miss."""

    recording: str
    t: float
    """On the recording's own clock, as `recognize` prints it."""
    truth: str | None
    answer: str | None
    confidence: float


class Run(NamedTuple):
    """One recording, streamed through the same recogniser that a server runs."""

    name: str
    t: Floats
    """The recording's times, but never falling."""
    spans: list[Span]
    labels: Array
    """For each frame, a class or None."""
    triggers: list[Trigger]

    @classmethod
    def of(cls, model: Model, recording: Recording) -> Self:
        labels, starts = np.full(len(recording.t), None, object), []
        for message in recognize(model, [recording]):
            if isinstance(message, Label):
                labels[message.seq] = message.label
            elif message.to is not None:
                starts.append((message.seq, message.to, message.confidence))
        setbacks = np.diff(recording.t, prepend=recording.t[0]).clip(max=0).cumsum()
        t, spans = recording.t - setbacks, sorted(recording.spans or ())
        claims = match_triggers(t, spans, (start[:2] for start in starts))
        triggers = [Trigger(*start, claim) for start, claim in zip(starts, claims, strict=True)]
        return cls(recording.name, t, spans, labels, triggers)

    def outcomes(self) -> list[Outcome]:
        """Each action and each trigger once. An unclaimed action is paired with the first false trigger within it."""
        claimed = {trigger.claim for trigger in self.triggers}
        missed = dict.fromkeys(span for span in self.spans if span not in claimed)
        owners = np.full(len(self.t), None, object)
        for span in missed:
            owners[span.start : span.end].fill(span)
        outcomes = []
        for frame, label, confidence, claim in self.triggers:
            if claim is None and owners[frame] in missed:
                claim = owners[frame]
                del missed[claim]
            outcomes.append(Outcome(self.name, float(self.t[frame]), claim.label if claim else None, label, confidence))
        return outcomes + [Outcome(self.name, float(self.t[start]), label, None, 0.0) for start, _, label in missed]


def judged(model: Model, clip: Recording, share: float) -> Outcome:
    """The answer to a leading share of a clip of one action."""
    answer = model.classify(replace(clip, spans=None).cut(0, max(round(share * len(clip.t)), FEWEST_FRAMES)))
    return Outcome(clip.name, float(clip.t[0]), label_of(clip), answer.label, answer.confidence)
