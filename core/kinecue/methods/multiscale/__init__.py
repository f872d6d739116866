"""The default detector: running means and covariances at several time scales, read by a small recurrent network.

Live, a pose goes through `sketch`, `moments` and `network`, and `decision` weighs the answer by the `alignment` with
the takes. To train, `footage` and `negatives` supply the pieces that `variation` varies and `rehearsal` stitches into
streams, from which `learning` fits the network.
"""

from kinecue.method import Progress, Trained
from kinecue.methods.multiscale.live.detector import Detector
from kinecue.methods.multiscale.settings import MultiscaleSettings
from kinecue.motion import TrainingSet

__all__ = ["Detector", "MultiscaleSettings", "train_detector"]


def train_detector(
    data: TrainingSet, settings: MultiscaleSettings, progress: Progress, checked: bool = True
) -> Trained:
    """Gives the section `detector`, and a forecast from examples that were held back.

    Unless `checked`, it keeps no takes and makes no forecast. That suits a class which stands for any action.
    """
    from kinecue.methods.multiscale.training.fit import train  # Serving never loads what only training needs.

    return train(data, settings, progress, checked)
