"""What a reader needs of the tables and the page."""

from xml.etree.ElementTree import fromstring

import numpy as np
import pytest

from kinecue import html_report
from kinecue.evaluation import charts, tables
from kinecue.evaluation.answers import Run, Trigger
from kinecue.evaluation.figures import stream_figures
from kinecue.evaluation.study import Result
from kinecue.recording import Span


def run_of(performed, fired, t=None):
    """An action every 3 s, and in each a trigger for the class at the same place in `fired`."""
    t = np.arange(600) / 10 if t is None else t
    spans = [Span(30 * place, 30 * place + 20, label) for place, label in enumerate(performed)]
    triggers = [
        Trigger(span.start + 5, label, 0.9, span if label == span.label else None)
        for span, label in zip(spans, fired, strict=True)
        if label
    ]
    return Run("take", t, spans, np.full(len(t), None, object), triggers)


def result_of(**runs):
    streams = {kind: stream_figures([run]) for kind, run in runs.items()}
    whole = {kind: [run] for kind, run in runs.items() if kind != "untaught"}
    return Result(name="mine", method="", settings={}, train_s=None, clips={}, streams=streams, tradeoff={}, runs=whole)


def test_worst_class_comes_first():
    figures = stream_figures([run_of(["bow", "kick", "kick", "wave"], ["bow", "kick", None, None])])
    assert [row[0] for row in tables.by_class("", figures).rows] == ["wave", "kick", "bow"]


def test_untaught_classes_get_a_rate_per_hour_and_the_classes_that_fired():
    (table,) = tables.summary([result_of(untaught=run_of(["jump"] * 4, ["wave", "bow", "wave", None]))])
    assert table.rows == [["mine", "0.75", "180.3", "wave (2), bow (1)"]]


def test_class_has_one_colour_in_every_section():
    result = result_of(recorded=run_of(["bow", "wave"], ["bow", "wave"]), stitched=run_of(["wave"], ["wave"]))
    page = html_report([result])
    body = fromstring(page[page.index("<body>") : page.index("</html>")])
    fills = [path.get("fill") for path in body.iter("path") if path.findtext("title") == "wave"]
    assert len(fills) == 2
    assert len(set(fills)) == 1


@pytest.mark.parametrize(
    ("t", "times"),
    [
        (np.arange(100) / 100, ["0.0 s", "0.2 s", "0.4 s", "0.6 s", "0.8 s"]),
        (103 + np.arange(400) / 10, [f"{second} s" for second in range(105, 143, 5)]),
        (np.arange(2500) / 10, [f"{second} s" for second in range(0, 250, 10)]),
        (np.r_[np.arange(31) / 10, 100 + np.arange(21) / 10], ["0 s", "1 s", "2 s", "3 s", "52 s", "100 s", "101 s"]),
        (np.zeros(30), []),
    ],
)
def test_timeline_has_an_axis_of_the_recordings_own_time(t, times):
    picture = charts.timeline(run_of(["bow"], ["bow"], t), {"bow": "red"})
    assert [text.text for text in picture.iter("text") if text.get("class") == "time"] == times
