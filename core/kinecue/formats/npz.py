"""Recordings as NumPy archives: `joints`, `t` and `layout`, and optionally `spans`, `labels` and `subject`."""

import io
import zipfile
import zlib
from pathlib import Path

import numpy as np

from kinecue.arrays import Array
from kinecue.errors import RecordingError
from kinecue.files import write_atomically
from kinecue.layouts import as_layout
from kinecue.recording import Recording, Span


def read_npz(path: Path, name: str) -> Recording:
    try:
        with path.open("rb") as file, np.load(file) as archive:
            spans = None
            if "spans" in archive or "labels" in archive:
                pairs = zip(archive["spans"].tolist(), archive["labels"].tolist(), strict=True)
                spans = tuple(Span(int(start), int(end), str(label)) for (start, end), label in pairs)
            subject = str(archive["subject"]) if "subject" in archive else None
            joints, t = archive["joints"].astype(np.float64), archive["t"].astype(np.float64)
            return Recording(joints, t, as_layout(str(archive["layout"])), spans, subject, name)
    except KeyError as error:
        raise RecordingError(f"{path} is not a recording: {error.args[0]}.") from None
    except (ValueError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise RecordingError(f"{path} is damaged, or is not a NumPy archive of plain arrays.") from None


def write_npz(path: Path, recording: Recording) -> None:
    arrays: dict[str, Array] = {"joints": recording.joints, "t": recording.t, "layout": np.array(recording.layout.name)}
    if recording.spans is not None:
        arrays["spans"] = np.array([span[:2] for span in recording.spans], np.int64).reshape(-1, 2)
        arrays["labels"] = np.array([span.label for span in recording.spans], str)
    if recording.subject is not None:
        arrays["subject"] = np.array(recording.subject)
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    write_atomically(path, buffer.getvalue())
