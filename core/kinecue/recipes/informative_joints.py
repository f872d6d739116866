"""`informative-joints`: Nguyen's method on clips, and behind the spotter live."""

from kinecue.methods.informative_joints import JointsJudge, JointsSettings, train_judge
from kinecue.methods.spotted import SpottedSettings
from kinecue.recipes.behind_spotter import behind_spotter


class Settings(SpottedSettings, JointsSettings):
    pass


METHOD = behind_spotter(Settings, train_judge, JointsJudge)
