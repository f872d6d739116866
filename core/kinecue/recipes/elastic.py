"""`elastic`: the method of Devanne et al. on clips, and behind the spotter live."""

from kinecue.methods.elastic import ElasticJudge, ElasticSettings, train_judge
from kinecue.methods.spotted import SpottedSettings
from kinecue.recipes.behind_spotter import behind_spotter


class Settings(SpottedSettings, ElasticSettings):
    pass


METHOD = behind_spotter(Settings, train_judge, ElasticJudge)
