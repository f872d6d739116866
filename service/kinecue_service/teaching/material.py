"""From takes, clips and files to stored examples, and from those to recordings, poses and an archive. No I/O."""

import hashlib
import io
import math
import secrets
import time
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter, ValidationError

from kinecue.classification import FEWEST_FRAMES
from kinecue.errors import RecordingError, first_problem
from kinecue.formats import ENCODERS, ReadOptions, read_bytes
from kinecue.formats.folders import folder_name, labelled_as
from kinecue.labels import NO_ACTION, is_action, labelled
from kinecue.plausibility import check_plausible
from kinecue.recording import Recording, Span, elapsed
from kinecue.splitting import Cut, repetitions_in, split
from kinecue.takes import checked
from kinecue_service.models.classifier import clip_recording
from kinecue_service.teaching.schema import (
    MAX_EXAMPLES,
    MAX_FILE_BYTES,
    MAX_SET_BYTES,
    ClassName,
    Example,
    ExampleChange,
    FileOptions,
    NewExample,
    Poses,
)

_CLASS_NAME = TypeAdapter(ClassName)


class Stored(NamedTuple):
    example: Example
    data: bytes
    """All its frames, as an unlabelled `.npz`."""

    def frames(self) -> Recording:
        return read_bytes(self.data, "example.npz")[0]

    def identity(self) -> tuple[str, bytes]:
        """Its class, and a hash of the marked frames: the same for a take, whichever file it came in."""
        whole = self.frames()
        span = _span(whole, self.example)
        marked = np.ascontiguousarray(whole.joints[span.start : span.end], np.float32)
        return span.label, hashlib.sha256(marked.tobytes()).digest()

    def is_sound(self) -> bool:
        """Whether its frames can be read, and hold the part that is marked."""
        try:
            whole = self.frames()
            _check(whole, _span(whole, self.example))
        except RecordingError:
            return False
        return True


def from_cuts(whole: Recording, cuts: Sequence[Cut], label: str, source: str) -> list[Stored]:
    """An example for each good cut. It keeps its neighbours' frames too, so that a trim can overrule the cut."""
    examples = []
    for index, cut in enumerate(cuts):
        first = cuts[index - 1].start if index > 1 else 0
        last = cuts[index + 1].end if index < len(cuts) - 2 else len(whole.t)
        if not cut.flaw:
            span = Span(cut.start - first, cut.end - first, label)
            examples.append(_stored(whole.cut(first, last), span, source, margins=False))
    return examples


def from_clip(text: bytes) -> Stored:
    """From the JSON of a `NewExample`."""
    try:
        clip = NewExample.model_validate_json(text)
    except ValidationError as error:
        raise RecordingError(f"This is not an example: {first_problem(error)}.") from None
    whole = replace(clip_recording(clip), name="The clip")
    check_plausible(whole.layout, whole.joints, whole.t)
    start, end = 0, len(whole.t)
    if clip.trim and is_action(clip.label):
        found = split(whole)
        # A clip is one performance by the caller's word. What is only partly in it belongs to its neighbours.
        cuts = found.good or found.cuts or checked(found, whole.name).cuts
        start, end = cuts[0].start, cuts[-1].end
    return _stored(whole, Span(start, end, clip.label), clip.name, margins=False)


def read_options(options: FileOptions) -> ReadOptions:
    for_readers = FileOptions.model_fields.keys() - {"name", "label", "split"}
    return ReadOptions(**options.model_dump(include=for_readers), max_bytes=MAX_FILE_BYTES)


def from_file(data: bytes, options: FileOptions) -> list[Stored]:
    return from_people(read_bytes(data, options.name, read_options(options)), options)


def from_people(people: list[Recording], options: FileOptions) -> list[Stored]:
    """The examples in one file's recordings."""
    unlabelled = all(person.spans is None for person in people)
    people = labelled_as(people, options.label) if options.label else people
    if all(person.spans is None for person in people):
        raise RecordingError(f"{options.name} has no labels. Add it to the class that it shows.")
    for person in people:
        check_plausible(person.layout, person.joints, person.t)
    performers = [person for person in people if person.spans]
    cuts = repetitions_in(performers[0]) if unlabelled and options.split and len(performers) == 1 else []
    if cuts:
        if len(cuts) > MAX_EXAMPLES:
            raise too_many(options.name)
        return from_cuts(performers[0], cuts, str(options.label), options.name)
    return from_labelled(people, options.name)


def from_labelled(people: list[Recording], source: str) -> list[Stored]:
    """An example for each labelled action, with half of the frames between it and its neighbours."""
    pieces = [piece for person in people if person.spans is not None for piece in _pieces(person)]
    if len(pieces) > MAX_EXAMPLES or sum(piece.joints.nbytes for piece, _ in pieces) > MAX_SET_BYTES:
        raise too_many(source)
    try:
        return [_stored(piece, span, source, margins=True) for piece, span in pieces]
    except ValidationError as error:
        raise RecordingError(f"{source} has a label that cannot be used: {first_problem(error)}.") from None


def changed(stored: Stored, change: ExampleChange) -> Example:
    """What a trim cuts off may be part of the movement, so from then on the margins are not learned as rest."""
    before, whole = stored.example, stored.frames()
    example = before.model_copy(update=change.model_dump(exclude_none=True))
    span = _span(whole, example)
    _check(replace(whole, name="That part"), span)
    start, end = whole.t[[span.start, span.end - 1]].tolist()
    margins = before.margins and (start, end) == (before.start, before.end)
    return example.model_copy(update={"start": start, "end": end, "margins": margins})


def recordings(examples: Iterable[Stored]) -> Iterator[tuple[str, Recording]]:
    """What training learns from: each example's class, and its labelled frames."""
    counts = Counter[str]()
    for stored in examples:
        example, whole = stored.example, stored.frames()
        counts[example.label] += 1
        span, name = _span(whole, example), f"Take {counts[example.label]} of {example.label!r}"
        whole = replace(whole, spans=labelled([span]), name=name)
        yield example.label, whole if example.margins else whole.cut(span.start, span.end)


def archive(examples: Iterable[Stored]) -> bytes:
    """A ZIP file with a folder for each class. The files' numbers run on, since two classes may share a folder."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as files:
        for number, (label, recording) in enumerate(recordings(examples), 1):
            files.writestr(f"{folder_name(label)}/{number:04}.npz", ENCODERS[".npz"]([recording]))
    return buffer.getvalue()


def poses(stored: Stored, most: int) -> bytes:
    return drawn(stored.frames(), most).model_dump_json().encode()


def drawn(whole: Recording, most: int) -> Poses:
    """At most `most` frames, spread over the whole recording."""
    rows = np.unique(np.linspace(0, len(whole.t) - 1, most).round().astype(int))
    skeletons = whole.layout.skeleton(whole.joints[rows]).astype(float).round(3)
    seen = [[None if math.isnan(joint[0]) else joint for joint in pose.tolist()] for pose in skeletons]
    return Poses(t=whole.t[rows].tolist(), poses=seen)


def too_many(name: str) -> RecordingError:
    return RecordingError(f"{name} holds more actions than a model's examples may. Use `kinecue train`.")


def _pieces(person: Recording) -> Iterator[tuple[Recording, Span]]:
    spans, person = sorted(person.spans or [Span(0, len(person.t), NO_ACTION)]), replace(person, spans=None)
    cuts = [0, *((before.end + after.start) // 2 for before, after in pairwise(spans)), len(person.t)]
    for (start, end, label), (first, last) in zip(spans, pairwise(cuts), strict=True):
        first, last = min(first, start), max(last, end)
        yield person.cut(first, last), Span(start - first, end - first, label)


def _stored(whole: Recording, span: Span, source: str, margins: bool) -> Stored:
    whole = replace(whole, t=elapsed(whole.t), spans=None)
    _check(whole, span)
    data = ENCODERS[".npz"]([whole])
    example = Example(
        id=f"{time.time_ns():016x}{secrets.token_hex(4)}",
        label=_CLASS_NAME.validate_python(span.label),
        source=source,
        layout=whole.layout.name,
        size=len(data),
        seconds=whole.t[-1],
        start=whole.t[span.start],
        end=whole.t[span.end - 1],
        margins=margins,
    )
    return Stored(example, data)


def _span(whole: Recording, example: Example) -> Span:
    return Span(
        int(whole.t.searchsorted(example.start)), int(whole.t.searchsorted(example.end, "right")), example.label
    )


def _check(whole: Recording, span: Span) -> None:
    part = slice(span.start, span.end)
    seen = whole.t[part][~np.isnan(whole.joints[part, :, 0]).all(axis=1)]
    if len(np.unique(seen)) < FEWEST_FRAMES:
        raise RecordingError(f"{whole.name} shows {span.label!r} in fewer than {FEWEST_FRAMES} frames. Give it more.")
