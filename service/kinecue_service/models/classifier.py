"""Finished clips, which are read and judged in the worker process."""

import numpy as np
from pydantic import ValidationError

from kinecue.classification import Classification
from kinecue.errors import RecordingError, first_problem
from kinecue.layouts import as_layout
from kinecue.model import Model
from kinecue.protocol import Clip
from kinecue.recording import Recording
from kinecue_service.models.catalog import Version
from kinecue_service.processes import Child
from kinecue_service.wire.frames import as_array

_KEPT_LOADED = 4
_models: dict[str, Model] = {}
"""In the worker, by digest."""


async def classify(worker: Child, version: Version, clip: bytes) -> Classification:
    """`clip` is the JSON of a `protocol.Clip`."""
    model_file = b""
    while not (answer := await worker.run(_classify, version.model.digest, model_file, clip)):
        model_file = version.data
    return answer


def clip_recording(clip: Clip) -> Recording:
    layout = as_layout(clip.layout)
    if len(clip.joints) != len(clip.t) or any(len(frame) != len(layout.joints) for frame in clip.joints):
        raise RecordingError(f"joints must hold the {len(layout.joints)} joints of {layout.name} for each of t.")
    return Recording(np.stack([as_array(frame) for frame in clip.joints]), np.array(clip.t), layout, name=clip.name)


def _classify(digest: str, model_file: bytes, text: bytes) -> Classification | None:
    """None if the model is not loaded here, and was not sent."""
    if model_file:
        _models[digest] = Model.from_bytes(model_file)
        if len(_models) > _KEPT_LOADED:
            del _models[next(iter(_models))]
    if digest not in _models:
        return None
    try:
        clip = Clip.model_validate_json(text)
    except ValidationError as error:
        raise RecordingError(f"This is not a clip: {first_problem(error)}.") from None
    return _models[digest].classify(clip_recording(clip))
