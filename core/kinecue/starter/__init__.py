"""The built-in model `starter`: its gestures, how each is done, and takes of them to train on.

model = kinecue.Model.load("starter")
mine = kinecue.train([*starter.takes(["jump", "duck"]), *kinecue.read_recordings("my_takes/")])
"""

from kinecue.starter.repertoire import GESTURES, demonstration, everyday, takes

__all__ = ["GESTURES", "demonstration", "everyday", "takes"]
