"""What a person should know about a recording before training on it."""

from collections import Counter
from typing import Any

import numpy as np

from kinecue.plausibility import doubts
from kinecue.recording import Recording
from kinecue.skeleton import LEFT_SHOULDER, NECK, RIGHT_SHOULDER


def summarize(recording: Recording) -> dict[str, Any]:
    """Plain data. `absent` is the share of frames without the body, and `unseen` each joint's share of the others."""
    unseen = np.isnan(recording.joints.sum(axis=2))
    absent = unseen.all(axis=1)
    shares = unseen[~absent].sum(axis=0) / max((~absent).sum(), 1)
    steps = np.diff(recording.t)
    rising = steps[steps > 0]
    spans = recording.spans
    return {
        "name": recording.name,
        "body": recording.body,
        "layout": recording.layout.name,
        "subject": recording.subject,
        "frames": len(recording.t),
        "seconds": round(float(rising.sum()), 2),
        "rate": round(1 / float(np.median(rising)), 1) if len(rising) else None,
        "longest_gap": round(float(rising.max(initial=0)), 3),
        "absent": round(float(absent.mean()), 3),
        "unseen": {
            joint: round(share, 3)
            for joint, share in zip(recording.layout.joints, shares.tolist(), strict=True)
            if share
        },
        "actions": None if spans is None else dict(sorted(Counter(span.label for span in spans).items())),
        "doubts": _doubts(recording, int((steps < 0).sum())),
    }


def _doubts(recording: Recording, resets: int) -> list[str]:
    """Signs of a wrong layout, a poor view or a broken clock. An unseen joint counts for neither side."""
    poses = recording.layout.skeleton(recording.joints)
    left, right = poses[:, LEFT_SHOULDER], poses[:, RIGHT_SHOULDER]
    across = right[:, 0] - left[:, 0]
    in_view, bust = ~np.isnan(poses[..., 0]).all(axis=1), ~np.isnan(across + poses[:, NECK, 0])
    signs = {
        "The head and shoulders are mostly unseen, so models may take the body for nobody. Move the sensor back.": (
            bust.sum() < in_view.sum() / 2
        ),
        "The body mostly faces away, or left and right are swapped. Check --layout.": (
            (across < 0).sum() > (across > 0).sum()
        ),
        f"Time goes back at {resets} of the frames, and the body starts afresh there.": resets,
    }
    impossible = [doubt.message for doubt in doubts(recording.layout, recording.joints, recording.t)]
    return impossible + [sign for sign, holds in signs.items() if holds]
