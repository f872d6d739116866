"""The default model's judge: kernel ridge regression on elastic shapes, covariances and postures together."""

from kinecue.methods.ensemble.judge import build_judge
from kinecue.methods.ensemble.training import train_judge

__all__ = ["build_judge", "train_judge"]
