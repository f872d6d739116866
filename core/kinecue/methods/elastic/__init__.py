"""Nearest neighbours among the elastic shapes of the joints' trajectories (Devanne et al., 2015)."""

from kinecue.methods.elastic.judge import ElasticJudge
from kinecue.methods.elastic.settings import ElasticSettings
from kinecue.methods.elastic.training import train_judge

__all__ = ["ElasticJudge", "ElasticSettings", "train_judge"]
