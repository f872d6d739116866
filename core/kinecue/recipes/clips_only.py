"""What a model for clips only has in place of a detector."""

from typing import NoReturn

from kinecue.errors import ModelError


class NoDetector:
    """Refuses whatever is asked of a detector, with the way out."""

    slow = False

    def _refuse(self, *arguments: object, **named: object) -> NoReturn:
        raise ModelError(
            "This model was trained for clips only, so it cannot run live. Use it to classify finished clips, "
            "or train it again without --clips-only (the setting clips_only)."
        )

    start = step = performance = compare = upgraded = scores = _refuse
