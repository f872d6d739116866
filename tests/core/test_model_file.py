import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.support import transitions

from kinecue import Model
from kinecue.errors import ModelError, SettingError
from kinecue.model_file import FORMAT, MAX_UNPACKED_BYTES
from kinecue.synthetic import Person


@pytest.fixture(scope="module")
def data(model_path):
    return model_path().read_bytes()


def rewritten(data, name, change):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, True, 1) as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return buffer.getvalue()


def with_array(data, name, change):
    def on_bytes(member):
        buffer = io.BytesIO()
        np.save(buffer, change(np.load(io.BytesIO(member))))
        return buffer.getvalue()

    return rewritten(data, f"{name}.npy", on_bytes)


def with_manifest(data, **fields):
    return rewritten(data, "manifest.json", lambda text: json.dumps(json.loads(text) | fields))


def test_a_loaded_model_saves_the_same_bytes(data):
    assert Model.from_bytes(data).to_bytes() == data


def test_an_adjusted_model_keeps_its_setting_through_a_file(data):
    model, recording = Model.from_bytes(data), Person(30).perform(["wave", "kick"])
    strict = model.adjusted({"sensitivity.kick": "strict"})
    assert transitions(Model.from_bytes(strict.to_bytes()), recording) == transitions(strict, recording)
    assert transitions(strict, recording) != transitions(model, recording)
    assert strict.adjusted({"sensitivity": "balanced"}).to_bytes() == data


@pytest.mark.parametrize("change", [{"body": "upper"}, {"sensitivity": "loud"}, {"sensitivity.jump": "strict"}])
def test_only_what_needs_no_training_can_be_adjusted(data, change):
    with pytest.raises(SettingError):
        Model.from_bytes(data).adjusted(change)


@pytest.mark.parametrize(
    "change",
    [lambda a: a[1:], lambda a: a[:, 1:], lambda a: a.astype("f8"), lambda a: a * np.nan, lambda a: a.astype(object)],
    ids=["rows", "columns", "type", "nan", "pickle"],
)
@pytest.mark.parametrize("name", ["basis", "dense", "gates", "recurrent", "readout"])
def test_arrays_that_do_not_fit_are_refused(data, name, change):
    with pytest.raises(ModelError):
        Model.from_bytes(with_array(data, f"detector/{name}", change))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"format": FORMAT + 1}, "Upgrade"),
        ({"method": "magic"}, "magic"),
        ({"classes": ["a", "a"]}, "repeat"),
        ({"examples": {"wave": 3}}, "classes"),
        ({"settings": {"sensitivity": "loud"}}, "sensitivity"),
        ({"sections": {}}, "section"),
    ],
)
def test_a_wrong_manifest_is_refused_with_its_cause(data, fields, cause):
    with pytest.raises(ModelError, match=cause):
        Model.from_bytes(with_manifest(data, **fields))


def test_a_small_file_that_unpacks_to_much_is_refused(data):
    with pytest.raises(ModelError, match="limit"):
        Model.from_bytes(rewritten(data, "detector/dense.npy", lambda _: bytes(MAX_UNPACKED_BYTES)))


@given(st.floats(0, 1, exclude_max=True))
def test_a_file_that_was_cut_short_is_refused(data, share):
    with pytest.raises(ModelError):
        Model.from_bytes(data[: int(share * len(data))])
