"""Takes any judge of clips live: a spotter says when something is performed, and the judge says what."""

from kinecue.methods.spotted.detector import SpottedDetector, history_section
from kinecue.methods.spotted.settings import SpottedSettings

__all__ = ["SpottedDetector", "SpottedSettings", "history_section"]
