import numpy as np
import pytest

from kinecue.evaluation.answers import Outcome, Run, Trigger
from kinecue.evaluation.figures import clip_figures, stream_figures
from kinecue.evaluation.triggers import match_triggers
from kinecue.recording import Span

T = np.arange(100) / 10
WAVE, AGAIN, KICK = Span(10, 20, "wave"), Span(20, 30, "wave"), Span(50, 70, "kick")


def run(spans, labels=(), triggers=(), t=T):
    said = np.full(len(t), None, object)
    for start, end, label in labels:
        said[start:end] = label
    claims = match_triggers(t, spans, [trigger[:2] for trigger in triggers])
    return Run("take", t, spans, said, [Trigger(*own, claim) for own, claim in zip(triggers, claims, strict=True)])


@pytest.mark.parametrize(("frame", "right"), [(7, False), (9, True), (22, True), (23, False)])
def test_a_trigger_may_come_a_little_early_or_late(frame, right):
    assert match_triggers(T, [WAVE], [(frame, "wave")]) == [WAVE if right else None]


def test_an_action_is_claimed_once_and_by_its_own_class():
    triggers = [(11, "kick"), (12, "wave"), (13, "wave"), (21, "wave"), (22, "wave")]
    assert match_triggers(T, [AGAIN, WAVE], triggers) == [None, WAVE, None, AGAIN, None]


def test_latency_and_error_count_only_the_actions_that_were_found():
    labels = [(12, 18, "wave"), (18, 20, "kick"), (60, 80, "kick")]
    figures = stream_figures([run([WAVE, AGAIN, KICK], labels)])
    assert (figures.latency, figures.miss, figures.error) == pytest.approx((35, 100 / 3, 45))
    assert figures.accuracy_by_share[0] == 0
    assert figures.accuracy_by_share[6] == pytest.approx(200 / 3)


def test_every_action_and_every_trigger_counts_once():
    triggers = [(14, "wave", 0.9), (15, "wave", 0.5), (55, "wave", 0.8), (56, "bow", 0.6), (90, "kick", 0.7)]
    figures = stream_figures([run([WAVE, AGAIN, KICK], triggers=triggers)])
    assert list(figures.classes) == ["bow", "kick", "wave"]
    assert figures.confusion == [[0, 0, 0, 0], [0, 0, 1, 0], [0, 0, 1, 1], [1, 1, 1, 0]]
    assert (figures.precision, figures.recall, figures.f1) == pytest.approx((1 / 5, 1 / 3, 1 / 4))
    assert (figures.delay, figures.false_per_min) == pytest.approx((40, 4 / 9.9 * 60))
    assert [(mistake.t, mistake.truth, mistake.answer) for mistake in figures.worst] == [
        (5.5, "kick", "wave"),
        (9.0, None, "kick"),
        (5.6, None, "bow"),
        (1.5, None, "wave"),
        (2.0, "wave", None),
    ]


def test_a_long_gap_does_not_thin_out_false_triggers():
    figures = stream_figures([run([], triggers=[(1, "wave", 1.0)], t=np.array([0, 0.5, 3600, 3600.5]))])
    assert figures.false_per_min == pytest.approx(30)


def test_what_cannot_be_measured_is_none():
    figures = stream_figures([run([], t=np.zeros(1))])
    assert {figures.f1, figures.precision, figures.latency, figures.miss, figures.delay, figures.false_per_min} == {
        None
    }


def test_a_clip_without_an_answer_is_wrong_and_costs_recall_only():
    pairs = [("a", "a"), ("a", "b"), ("a", None), ("b", "b")]
    figures = clip_figures([Outcome("clip", 0, truth, answer, 1) for truth, answer in pairs])
    assert figures.accuracy == 50
    assert [(c.precision, c.recall, c.f1) for c in figures.classes.values()] == [(1, 1 / 3, 0.5), (0.5, 1, 2 / 3)]
