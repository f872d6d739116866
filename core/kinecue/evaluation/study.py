"""Train and test candidates, or test models, all on the same material."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field, InstanceOf, JsonValue

from kinecue.errors import EvaluationError
from kinecue.evaluation.answers import Outcome, Run, judged
from kinecue.evaluation.disturbances import disturbances
from kinecue.evaluation.figures import ClipFigures, StreamFigures, clip_figures, stream_figures
from kinecue.evaluation.plan import Candidate, Plan
from kinecue.evaluation.splits import Fold, classes_of, folds_of, given_fold, of_subjects, selected
from kinecue.evaluation.streams import clips_of, idle, is_continuous, only, stitched
from kinecue.method import Progress
from kinecue.model import Model
from kinecue.recording import Recording

WHOLE = ("recorded", "stitched")
"""The streams that show taught actions as they were performed."""
EVERYDAY = "everyday/"
"""Begins the name of each set of footage in which every trigger is false."""

_SENSITIVITIES = ("eager", "balanced", "strict")
_DISTURBED = 100  # About this many recordings are disturbed in each way.


class Result(BaseModel):
    """One candidate's figures over all folds."""

    name: str
    method: str
    settings: dict[str, JsonValue]
    train_s: float | None
    """The longest training, unless it was a finished model or shared another candidate's."""
    clips: dict[float, ClipFigures]
    """By the share of each clip that was observed."""
    streams: dict[str, StreamFigures]
    """`recorded`, `stitched`, `idle`, `others`, `untaught`, each disturbance by its name, and each `everyday/NAME`."""
    tradeoff: dict[str, StreamFigures]
    """By sensitivity, on the recorded streams or else the stitched ones."""
    runs: dict[str, list[InstanceOf[Run]]] = Field(exclude=True, repr=False)
    """For each of WHOLE, every frame's answer. It is left out of the JSON."""


class _Material(NamedTuple):
    clips: list[Recording]
    streams: dict[str, list[Recording]]
    usual: list[Recording]
    """The recorded streams, or if there are only cut clips, the stitched ones."""


@dataclass
class _Tally:
    clips: defaultdict[float, list[Outcome]] = field(default_factory=lambda: defaultdict(list))
    streams: defaultdict[str, list[Run]] = field(default_factory=lambda: defaultdict(list))
    tradeoff: defaultdict[str, list[Run]] = field(default_factory=lambda: defaultdict(list))
    train_s: float | None = None


def evaluate(
    recordings: Iterable[Recording],
    candidates: Mapping[str, Candidate] | Mapping[str, Model],
    plan: Plan | None = None,
    progress: Progress = lambda stage, done: None,
    everyday: Mapping[str, Iterable[Recording]] | None = None,
    test: Iterable[Recording] | None = None,
) -> list[Result]:
    """A result for each name. Candidates are trained on each fold; finished models are tested on everyone.

    `everyday` holds named sets of footage in which every trigger is false. Each fold's model is tried on all of it.
    With `test`, all of `recordings` teach and all of `test` is tested. If nothing is streamed, no detector is trained.
    """
    plan = plan or Plan()
    models = [candidate for candidate in candidates.values() if isinstance(candidate, Model)]
    if models and (len(models) < len(candidates) or plan.splits or plan.untaught or test is not None):
        raise EvaluationError(
            "A finished model is not trained again, so it cannot go with --method, --test, --test-subjects, --folds, "
            "--leave-one-out, --examples or --untaught."
        )
    live = _can_run_live(candidates, plan, bool(everyday))
    if not live:
        plan = plan.model_copy(update={"on": ("clips",)})
    if test is None:
        people = selected(list(recordings), plan)
        everything = [recording for own in people.values() for recording in own]
        folds = [Fold([], everything)] if models else folds_of(people, plan)
    else:
        folds = [given_fold(list(recordings), list(test), plan)]
        everything = folds[0].teaching + folds[0].tested
    taught = classes_of(everything) - set(plan.untaught)
    if models:
        taught &= {label for model in models for label in model.classes}
    rng, tallies = np.random.default_rng(plan.seed), {name: _Tally() for name in candidates}
    latest: dict[str, Model] = {}
    background = {EVERYDAY + name: of_subjects(footage, plan) for name, footage in (everyday or {}).items()}
    for number, fold in enumerate(folds, 1):
        taught = classes_of(fold.teaching) if plan.lessons else taught
        material, trained = _material(fold, taught, plan, rng), dict[str, Model]()
        material.streams.update(background)
        if not live:  # Classes that a finished model lacks would be streamed, whatever the plan.
            material.streams.clear()
        streamed = set(plan.on) != {"clips"} or any(material.streams.values())
        for name, model in candidates.items():
            title, tally = name + (f", fold {number} of {len(folds)}" if len(folds) > 1 else ""), tallies[name]
            report = partial(_report, progress, title)
            if isinstance(model, Candidate):
                started, before = perf_counter(), len(trained)
                candidate = model if streamed else model.for_clips()
                model = candidate.trained(only(fold.teaching, taught), trained, report)
                if len(trained) > before:
                    tally.train_s = max(tally.train_s or 0, perf_counter() - started)
            _test(model, material, plan, tally, report)
            latest[name] = model
    if not any(tally.clips or tally.streams for tally in tallies.values()):
        raise EvaluationError(f"The tested recordings hold nothing for --on {','.join(plan.on)}. Try clips,stitched.")
    return [_result(name, latest[name], tally) for name, tally in tallies.items()]


def _can_run_live(candidates: Mapping[str, Candidate] | Mapping[str, Model], plan: Plan, everyday: bool) -> bool:
    """Whether all of them can. If one cannot, a test of streams that was asked for by name is refused."""
    asked_on = set(plan.on) if "on" in plan.model_fields_set else set()
    for name, candidate in candidates.items():
        clips_only = candidate.settings.clips_only if isinstance(candidate, Model) else candidate.clips_only
        if not clips_only:
            continue
        if asked_on - {"clips"} or everyday or plan.untaught or plan.lessons:
            raise EvaluationError(
                f"{name} is for clips only, so it cannot run live. Test it with --on clips, and without --everyday, "
                "--untaught or --lessons."
            )
        return False
    return True


def _report(progress: Progress, title: str, stage: str, done: float) -> None:
    progress(f"{title}: {stage}", done)


def _material(fold: Fold, taught: set[str], plan: Plan, rng: np.random.Generator) -> _Material:
    tested = fold.tested
    known = only(tested, taught)
    acted = [recording for recording in known if recording.spans]
    strange = only([recording for recording in tested if recording.spans], classes_of(tested) - taught)
    continuous = any(is_continuous(recording) for recording in tested if recording.spans)
    chained = stitched(acted, rng) if "stitched" in plan.on or not continuous else []
    streams = {
        "recorded": known if continuous and "recorded" in plan.on else [],
        "stitched": chained if "stitched" in plan.on else [],
        "idle": list(idle(known)) if "idle" in plan.on else [],
        "others": list(fold.others) if continuous else stitched(fold.others, rng),
        "untaught": strange if continuous else stitched(strange, rng),
    }
    return _Material(list(clips_of(acted)) if "clips" in plan.on else [], streams, known if continuous else chained)


def _test(model: Model, material: _Material, plan: Plan, tally: _Tally, progress: Progress) -> None:
    def counted(stage: str, recordings: list[Recording]) -> Iterator[Recording]:
        for index, recording in enumerate(recordings):
            progress(stage, index / len(recordings))
            yield recording

    for share in sorted({*plan.observed, 1.0}):
        for clip in counted(f"Judging {share:.0%} of each clip", material.clips):
            tally.clips[share].append(judged(model, clip, share))
    for name, streams in material.streams.items():
        for stream in counted(f"Streaming, {name}", streams):
            tally.streams[name].append(Run.of(model, stream))
    if "disturbed" in plan.on:
        sample = material.usual[:: max(len(material.usual) // _DISTURBED, 1)]
        for name, disturb in disturbances(all(stream.layout.depth for stream in sample)).items():
            rng = np.random.default_rng(plan.seed)
            for stream in counted(f"Streaming, {name}", sample):
                tally.streams[name].append(Run.of(model, disturb(stream, rng)))
    if plan.tradeoff and "sensitivity" in model.settings.adjustable and set(WHOLE) & set(plan.on):
        for sensitivity in _SENSITIVITIES:
            adjusted = model.adjusted({"sensitivity": sensitivity})
            for stream in counted(f"Streaming, {sensitivity}", material.usual):
                tally.tradeoff[sensitivity].append(Run.of(adjusted, stream))


def _result(name: str, model: Model, tally: _Tally) -> Result:
    return Result(
        name=name,
        method=model.manifest.method,
        settings=model.manifest.settings,
        train_s=tally.train_s,
        clips={share: clip_figures(outcomes) for share, outcomes in tally.clips.items()},
        streams={kind: stream_figures(runs) for kind, runs in tally.streams.items()},
        tradeoff={sensitivity: stream_figures(runs) for sensitivity, runs in tally.tradeoff.items()},
        runs={kind: runs for kind, runs in tally.streams.items() if kind in WHOLE},
    )
