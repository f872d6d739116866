"""Training: first without some takes and footage, on which the forecast is made, and then on all of it."""

import numpy as np

from kinecue.arrays import Floats
from kinecue.method import Progress, Trained
from kinecue.methods.multiscale.live.decision import ALLOWED_COST
from kinecue.methods.multiscale.live.sketch import READINGS
from kinecue.methods.multiscale.settings import MultiscaleSettings
from kinecue.methods.multiscale.training.footage import Footage, gather
from kinecue.methods.multiscale.training.forecast import forecast, hold_back
from kinecue.methods.multiscale.training.negatives import clear_of, make_negatives
from kinecue.methods.multiscale.training.rehearsal import Rehearsal
from kinecue.methods.multiscale.training.sides import with_mirror_images
from kinecue.methods.multiscale.training.templates import templates
from kinecue.methods.multiscale.training.trainer import Plan, Trainer
from kinecue.motion import TrainingSet

# As `Facts.dial`, from a sensitivity of 0 to 1. Tuned on the odd subjects of MSRC-12, with one teacher: strict for the
# fewest false triggers that keep 98 % of the teacher's performances, balanced for the fewest that keep 71 % of others'.
_DIAL = [
    (0.78, 0.6, 0.05, 0.5),
    (0.62, 0.46, 0.05, 0.68),
    (0.61, 0.39, 0.05, 1.4),
    (0.58, 0.3, 0.05, 2.6),
    (0.5, 0.25, 0.04, 5.0),
]
# With plenty of takes a network is surer of itself, and so has higher bars.
_DIAL_WITH_PLENTY = [
    (0.97, 0.8, 0.05, 0.5),
    (0.94, 0.65, 0.05, 0.85),
    (0.93, 0.5, 0.04, 1.65),
    (0.75, 0.4, 0.04, 2.8),
    (0.55, 0.3, 0.03, 5.0),
]
_UNCHECKED_DIAL = [(0.85, 0.55, 0.05, 1.0)] * len(_DIAL)
# Beyond four classes, the allowed cost grows with this power of their number: they share the network's probability,
# and each is a check on the others. Tuned on the odd subjects of UTKinect, MSR Action3D and MSRC-12.
_FEW_CLASSES, _CROWDING, _MANY_CLASSES = 4, 0.38, 20

_NEGATIVES_PER_STEP, _MOST_NEGATIVES = 3.5, 12000
_HOLDING_SHARE = 0.5


def train(data: TrainingSet, settings: MultiscaleSettings, progress: Progress, checked: bool) -> Trained:
    progress("Preparing the examples", 0)
    rng = np.random.default_rng(settings.seed)
    plan = Plan.of(len(data.examples), settings.effort)
    classes, steps = len(data.classes), plan.steps
    footage = with_mirror_images(gather(data, READINGS[settings.body]), settings.mirrored(data.classes))
    dial = _dial(footage, classes)
    seen, held = hold_back(footage)
    count = int(min(_NEGATIVES_PER_STEP * steps, _MOST_NEGATIVES) / 2)
    negatives = make_negatives(seen, count, rng)

    def rehearsal(part: Footage) -> Rehearsal:
        return Rehearsal(part, clear_of(part, negatives), classes, rng)

    def learn(streams: Rehearsal, until: int) -> None:
        for step in trainer.run(streams, until):
            progress("Learning the actions", step / steps)

    first = rehearsal(seen)
    trainer = Trainer(first, classes, plan, rng)
    learn(first, round(steps * _HOLDING_SHARE))
    halfway = trainer.section(templates(seen, classes).arrays, dial) if checked else None
    negatives += make_negatives(footage, count, rng)
    learn(rehearsal(footage), steps)
    if halfway is None:
        return Trained({"detector": trainer.section({}, np.array(_UNCHECKED_DIAL))})
    progress("Trying what was held back", 0)
    takes, odd = templates(footage, classes)
    outlook = forecast(halfway, settings, data.classes, footage, held, odd)
    return Trained({"detector": trainer.section(takes, dial)}, outlook)


def _dial(footage: Footage, classes: int) -> Floats:
    dial = footage.tapered(np.array(_DIAL), np.array(_DIAL_WITH_PLENTY))
    dial[:, ALLOWED_COST] *= (np.clip(classes, _FEW_CLASSES, _MANY_CLASSES) / _FEW_CLASSES) ** _CROWDING
    return dial
