import json
import re
import subprocess
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from tests.support import CLASSES, program, triggers

import kinecue
from kinecue.errors import EvaluationError, SettingError
from kinecue.evaluation import plan as plans
from kinecue.evaluation.plan import Candidate, Plan
from kinecue.evaluation.report import html_report
from kinecue.evaluation.study import evaluate
from kinecue.evaluation.tables import summary
from kinecue.formats import write_recordings
from kinecue.synthetic import Person

METHOD, QUICK = "weighted-covariance", {"projection": "pca"}
PEOPLE = [Person(seed).perform(CLASSES * 2, rest=1.6) for seed in (11, 12, 13, 14)]
MARKUP = "<b id=mine>&amp;\"'</title></svg>"


@pytest.fixture(scope="module")
def model(model_path):
    return kinecue.Model.load(model_path(METHOD))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("people")
    for recording in PEOPLE:
        write_recordings(folder / f"{recording.name}.npz", [recording])
    return folder


@pytest.fixture(scope="module")
def report():
    """Its class, recordings and candidate have names that would be markup if they were not escaped."""
    people = [
        replace(own, name=MARKUP, spans=tuple(s._replace(label=MARKUP) if s.label == "bow" else s for s in own.spans))
        for own in PEOPLE
    ]
    plan = Plan(observed=(0.2, 0.5), tradeoff=True)
    return html_report(evaluate(people, {MARKUP: Candidate(METHOD, QUICK)}, plan), MARKUP)


@pytest.fixture
def trainings(monkeypatch):
    """The recordings of each training."""
    seen, train = [], plans.train
    monkeypatch.setattr(plans, "train", lambda recordings, *rest: seen.append(recordings) or train(recordings, *rest))
    return seen


def test_a_model_is_judged_by_what_recognize_and_classify_say(model):
    (result,) = evaluate(PEOPLE, {"model": model}, Plan(observed=(0.1,)))
    said = [[trigger.label for trigger in run.triggers] for run in result.runs["recorded"]]
    assert said == [triggers(model, recording) for recording in PEOPLE]
    assert (result.streams["recorded"].actions, result.streams["recorded"].f1) == (40, 1)
    assert result.clips[0.1].accuracy < result.clips[1].accuracy == 100
    assert (result.streams["idle"].false_per_min, result.train_s) == (0, None)


def test_actions_that_a_model_was_not_taught_are_counted_apart(model):
    recording = Person(15).perform(["wave", "squat", "arms_out", "kick"], rest=3)
    (result,) = evaluate([recording], {"model": model}, Plan(on=("recorded",)))
    assert (result.streams["recorded"].actions, result.streams["untaught"].actions) == (2, 2)
    assert result.streams["untaught"].triggers_per_action == (len(triggers(model, recording)) - 2) / 2


def test_training_sees_no_tested_subject_and_no_untaught_or_unchosen_class(trainings):
    plan = Plan(on=("clips",), folds=2, classes=("bow", "kick"), untaught=("wave",))
    (result,) = evaluate(PEOPLE, {"method": Candidate(METHOD, QUICK)}, plan)
    assert [{recording.subject for recording in seen} for seen in trainings] == [{"12", "14"}, {"11", "13"}]
    assert {span.label for seen in trainings for recording in seen for span in recording.spans} == {"bow", "kick"}
    assert (result.clips[1].actions, result.streams["untaught"].actions) == (16, 8)


def test_lessons_test_the_teacher_the_others_the_untaught_classes_and_everyday_movement(trainings):
    plan = Plan(on=("recorded",), examples=1, lessons=2, lesson_size=2)
    everyday = {"tidying": [Person(1).bustle(30), replace(Person(2).wait(30), spans=None)]}
    (result,) = evaluate(PEOPLE, {"method": Candidate(METHOD, QUICK)}, plan, everyday=everyday)
    assert [[recording.subject for recording in seen] for seen in trainings] == [["11"] * 2, ["12"] * 2]
    actions = {kind: figures.actions for kind, figures in result.streams.items()}
    assert actions.keys() == {"recorded", "others", "untaught", "everyday/tidying"}
    assert (actions["recorded"], actions["everyday/tidying"]) == (4, 0)
    assert actions["others"] >= 2 * 3 * 2
    tidying = result.streams["everyday/tidying"]
    assert tidying.minutes == pytest.approx(2, abs=0.01)
    (table,) = (table for table in summary([result]) if "tidying" in table.title)
    assert float(table.rows[0][1]) == pytest.approx(tidying.answers * 30, rel=0.01)


def test_variants_share_a_training_only_where_they_need_no_other(trainings):
    variants = {"eager": {"sensitivity": "eager"}, "strict": {"sensitivity": "strict"}, "forgetful": {"eta": 0.8}}
    candidates = {name: Candidate(METHOD, QUICK | own) for name, own in variants.items()}
    eager, strict, forgetful = evaluate(PEOPLE, candidates, Plan(on=("recorded",)))
    assert len(trainings) == 2
    assert eager.streams["recorded"].delay < strict.streams["recorded"].delay
    assert forgetful.settings["eta"] == 0.8


def test_cut_clips_are_streamed_and_disturbed_once_stitched(model):
    clips = [clip for recording in PEOPLE[:1] for clip in recording.clips()]
    (result,) = evaluate(clips, {"model": model}, Plan(on=("recorded", "stitched", "idle", "disturbed")))
    assert list(result.streams)[:3] == ["stitched", "undisturbed", "half_rate"]
    assert result.streams["undisturbed"] == result.streams["stitched"]
    assert result.streams["child"].f1 == result.streams["stitched"].f1
    with pytest.raises(EvaluationError, match="nothing for --on recorded"):
        evaluate(clips, {"model": model}, Plan(on=("recorded",)))


def test_what_cannot_be_evaluated_is_refused_before_any_training(model):
    with pytest.raises(SettingError, match="no setting 'speed'"):
        Candidate(METHOD, {"speed": 1})
    with pytest.raises(EvaluationError, match="person11 has no labels"):
        evaluate([replace(PEOPLE[0], spans=None)], {"model": model})
    with pytest.raises(EvaluationError, match="not trained again"):
        evaluate(PEOPLE, {"model": model}, Plan(folds=2))


def test_the_report_holds_every_picture_and_refers_to_nothing_outside(report):
    for title in ("Confusion", "Timelines", "unfinished clips", "Early against sure", "Worst mistakes"):
        assert title in report
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.feed(report)
    assert not {"script", "link", "img", "src", "href", "b", "id"} & set(tags)
    assert not re.search(r"url\(|@import|\bnan\b", report)


def test_a_browser_shows_names_in_the_report_as_text(report, tmp_path):
    (page := tmp_path / "report.html").write_text(report, "utf-8")
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    options = [
        *offline,
        "--headless",
        "--no-sandbox",
        f"--user-data-dir={tmp_path / 'profile'}",
        "--dump-dom",
        page.as_uri(),
    ]
    shown = subprocess.run([program("chromium"), *options], capture_output=True, encoding="utf-8", timeout=120).stdout
    assert '<b id="mine"' not in shown
    assert "<td>&lt;b id=mine&gt;&amp;amp;\"'&lt;/title&gt;&lt;/svg&gt;</td>" in shown


def test_the_command_prints_variants_side_by_side_and_writes_a_report(run, folder, tmp_path):
    variants = ["--variant", "default", "--variant", "rule=boundary initial_s=0"]
    done = run(
        "evaluate", folder, "--method", METHOD, "--set", "projection=pca", *variants, "--html", tmp_path / "r.html"
    )
    assert done.returncode == 0, done.stderr
    assert re.search(r"Stitched streams, labels\s+latency +miss +error", done.stdout)
    assert re.search(r"^rule=boundary initial_s=0 +\d", done.stdout, re.MULTILINE)
    assert "rule=boundary initial_s=0: clips" in (tmp_path / "r.html").read_text("utf-8")


def test_the_command_gives_a_line_of_json_for_a_model(run, folder, model_path):
    done = run("evaluate", folder, "--model", model_path(METHOD), "--subjects", "11,14", "--classes", "bow", "--jsonl")
    (result,) = map(json.loads, done.stdout.splitlines())
    assert result["clips"]["1.0"]["classes"]["bow"]["right"] == result["streams"]["recorded"]["actions"] == 4


def test_the_report_never_replaces_a_file_of_another_kind(run, folder):
    done = run("evaluate", "--html", folder / "person11.npz", folder)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert len(kinecue.read_recordings(folder)) == 4
