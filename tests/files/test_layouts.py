from dataclasses import replace

import numpy as np
import pytest
from benchmarks.conventions import CONVENTIONS, converted
from tests.support import CLASSES, transitions, triggers

import kinecue
from kinecue.errors import LayoutError
from kinecue.layouts import as_layout, builtin_layouts, load_layout
from kinecue.skeleton import MIRRORED, STANDING
from kinecue.synthetic import Person

PERFORMANCE = Person(11).perform(CLASSES)
DEEP = [name for name in CONVENTIONS if as_layout(name).depth]
FLAT = [name for name in CONVENTIONS if name not in DEEP]


@pytest.fixture(scope="module")
def model(model_path):
    return kinecue.Model.load(model_path())


def shapes(recording):
    """Poses about their middle, at the height of an adult."""
    poses = recording.layout.skeleton(recording.joints)
    poses -= poses.mean(axis=1, keepdims=True)
    return poses * np.ptp(STANDING[:, 1]) / np.ptp(poses[0, :, 1])


@pytest.mark.parametrize("layout", [name for name in builtin_layouts() if name != "kinect_v1"])
def test_every_joint_of_every_tracker_lands_in_its_place(layout):
    original = Person(11).perform(["wave", "scratch_head", "arms_out"])
    errors = (shapes(converted(original, layout)) - shapes(original))[..., : 2 + as_layout(layout).depth]
    assert np.linalg.norm(errors, axis=2).max() < 0.2


@pytest.mark.parametrize("layout", DEEP)
def test_a_model_from_one_3d_tracker_serves_another(model, layout):
    assert triggers(model, converted(PERFORMANCE, layout)) == CLASSES


def test_a_2d_model_serves_every_layout():
    classes = ["arms_out", "squat", "wave"]
    examples = [converted(Person(seed).perform(classes * 2), "coco17") for seed in range(3)]
    flat, performance = kinecue.train(examples), Person(11).perform(classes)
    assert {layout: triggers(flat, converted(performance, layout)) for layout in CONVENTIONS} == dict.fromkeys(
        CONVENTIONS, classes
    )


@pytest.mark.parametrize("layout", FLAT)
def test_a_model_that_needs_depth_refuses_a_2d_tracker(model, layout):
    with pytest.raises(LayoutError, match=f"needs depth, which the layout {layout} lacks"):
        model.recognizer(layout)


def test_a_layout_without_legs_serves_the_default_method_and_is_refused_by_another(model, model_path, tmp_path):
    (tmp_path / "desk.toml").write_text(f"joints = {list(as_layout('kinect_v1').joints[:12])}")
    desk = replace(PERFORMANCE, joints=PERFORMANCE.joints[:, :12], layout=load_layout(str(tmp_path / "desk.toml")))
    assert triggers(model, desk) == ["clap", "raise_arms", "wave"]
    with pytest.raises(LayoutError, match=r"desk lacks joints that the model needs: left_hip, left_knee"):
        type(model).load(model_path("weighted-covariance")).recognizer(desk.layout)


def test_a_custom_layout_may_change_one_thing_of_another(model, tmp_path):
    (tmp_path / "ceiling.toml").write_text('like = "kinect_v1"\nscale = [-0.01, -0.01, 0.01]')
    layout = load_layout(str(tmp_path / "ceiling.toml"))
    upside_down = replace(PERFORMANCE, joints=PERFORMANCE.joints * (-100, -100, 100), layout=layout)
    assert triggers(model, upside_down) == CLASSES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("joints = [", "not TOML"),
        ('joints = ["a", "a"]', "must differ"),
        ('joints = ["a"]\nunits = "mm"', "units"),
        ('joints = ["a"]\n[derived]\nhips = { a = 0.5 }', "add up to 1"),
    ],
)
def test_a_broken_layout_says_what_is_wrong(tmp_path, text, cause):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(LayoutError, match=cause):
        load_layout(str(tmp_path / "mine.toml"))


def test_a_mirrored_layout_undoes_the_mirror():
    in_mirror = PERFORMANCE.joints[:, MIRRORED] * (-1, 1, 1)
    np.testing.assert_allclose(as_layout("kinect_v1+mirrored").skeleton(in_mirror), PERFORMANCE.joints)


def test_the_size_of_an_image_restores_its_proportions():
    x, y, _ = as_layout("mediapipe_image+1280x720").scale
    assert x / y == pytest.approx(16 / 9)


def test_zeros_and_low_confidence_are_unseen_joints():
    values = np.array([[0, 0, 0], [300, 200, 0.1], [300, 200, 0.8]])
    assert np.isnan(as_layout("coco17").seen(values)[:, 0]).tolist() == [True, True, False]
    assert np.isnan(as_layout("coco17").seen(values * (1, 1, 0))[:, 0]).tolist() == [True, False, False]


@pytest.mark.parametrize("flip", [lambda pose: pose[MIRRORED], lambda pose: (pose - pose[0]) * (-1, 1, -1) + pose[0]])
def test_flips_of_one_frame_cause_no_trigger_and_cost_none(model, flip):
    flipped = replace(PERFORMANCE, joints=PERFORMANCE.joints.copy())
    for frame in range(10, len(flipped.t), 17):
        flipped.joints[frame] = flip(flipped.joints[frame])
    assert triggers(model, converted(flipped, "azure_kinect")) == CLASSES


def test_a_body_whose_id_changes_in_place_keeps_its_actions(model):
    recognizer = model.recognizer("kinect_v1")
    frames = enumerate(zip(PERFORMANCE.t, PERFORMANCE.joints, strict=True))
    renamed = [
        transition for seq, (t, joints) in frames for transition in recognizer.step({seq // 9: joints}, t).transitions
    ]
    assert [(one.seq, one.to) for one in renamed + recognizer.end()] == [
        (one.seq, one.to) for one in transitions(model, PERFORMANCE)
    ]
