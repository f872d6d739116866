"""Seeded damage to what strangers can send: a model, a greeting, and the stream of bytes itself."""

import json
import random
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.service.wire import frame, links, performance
from websockets.frames import Frame, Opcode

from kinecue.errors import KinecueError, ModelError
from kinecue.layouts import as_layout
from kinecue.model import Model
from kinecue.model_file import Section, pack, unpack
from kinecue.recipes import METHODS
from kinecue_service.transport.framing import frame_size, usual_message

ODD = [None, True, -1, 0, 1, 2, 0.5, 1e-300, 1e3, 10**6, 1e300, 10**30, "", "upper", "\0", "x" * 200, [], [1], {}]


def spoiled(value, rng):
    """JSON with one value replaced or removed."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.1:
        return rng.choice(ODD)
    copy, key = value.copy(), rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy[key] = spoiled(value[key], rng)
    if rng.random() < 0.1:
        del copy[key]
    return copy


def spoiled_array(array, rng):
    axis = rng.randrange(array.ndim)
    if rng.random() < 0.5:
        return array.take(range(rng.choice([0, 1, 2, array.shape[axis] - 1, array.shape[axis] + 1])), axis, mode="wrap")
    filler = rng.choice([0, -1, 1, 1e-30, 1e11, -1e11, np.nan] if array.dtype.kind == "f" else [0, -1, 1, 5, 127])
    chosen = np.random.default_rng(rng.randrange(100)).random(array.shape) < rng.choice([0.01, 1])
    return np.where(chosen, filler, array).astype(array.dtype)


def spoiled_model(data, rng):
    manifest, sections = unpack(data)
    name, section = rng.choice(list(sections.items()))
    choice = rng.random()
    if choice < 0.25:
        manifest = manifest.model_copy(
            update={"settings": manifest.settings | {rng.choice(list(manifest.settings)): rng.choice(ODD)}}
        )
    elif choice < 0.4 and section.raw_facts:
        key = rng.choice(list(section.raw_facts))
        sections[name] = Section(section.arrays, section.raw_facts | {key: spoiled(section.raw_facts[key], rng)})
    elif section.arrays:
        key = rng.choice(list(section.arrays))
        section.arrays[key] = spoiled_array(section.arrays[key], rng)
    return pack(manifest, sections)


def is_refused(data):
    """Or else it gives sound answers."""
    try:
        model = Model.from_bytes(data)
    except ModelError:
        return True
    person, recognizer = performance(), model.recognizer("kinect_v1")
    for joints, t in zip(person.joints[:150:2], person.t[:150:2], strict=True):
        (label,) = recognizer.step(joints, t).labels
        assert 0 <= label.confidence <= 1
        assert 0 <= (label.progress or 0) <= 1
    with suppress(KinecueError):
        assert 0 <= model.classify(person.clips()[0]).confidence <= 1
    return False


@pytest.mark.parametrize("method", METHODS)
def test_a_spoiled_model_is_refused_or_gives_sound_answers(model_path, method):
    data = model_path(method).read_bytes()
    assert {is_refused(spoiled_model(data, random.Random(seed))) for seed in range(40)} == {True, False}


def test_a_spoiled_greeting_is_welcomed_or_told_why_not(prepared, on_sqlite, wires):
    prepared(on_sqlite)
    layout, rng, answers = as_layout("kinect_v1").model_dump(mode="json"), random.Random(0), set()
    hello = {"type": "hello", "model": wires.model, "layout": layout, "resume": True}
    request = {"type": "subscribe", "sessions": ["a"], "after": "abc-1", "labels": True, "token": "x"}
    for number in range(100):
        change = {"layout": spoiled(layout, rng)} if number % 2 else {rng.choice(list(hello)): rng.choice(ODD)}
        producer = wires.open(on_sqlite, f"/v1/sessions/{wires.session}{number}/frames", hello | change)
        subscriber = wires.open(on_sqlite, "/v1/events", json.dumps(spoiled(request, rng)))
        for wire in (producer, subscriber):
            answers.add(wire.greeting["type"])
            if wire.greeting["type"] == "error":
                assert 4400 <= wire.close_code() < 4500
        if producer.greeting["type"] == "welcome":
            producer.send(frame(0))
            producer.leave()
        subscriber.socket.close()
    assert answers == {"welcome", "subscribed", "error"}


@given(st.sampled_from([0, 1, 125, 126, 127, 2**16 - 1, 2**16]), st.sampled_from(Opcode), st.booleans(), st.booleans())
def test_only_a_whole_masked_text_frame_is_read_without_websockets(size, opcode, fin, mask):
    if opcode >= Opcode.CLOSE:
        size, fin = min(size, 125), True
    text = random.Random(size).randbytes(size)
    data = Frame(opcode, text, fin).serialize(mask=mask)
    usual = opcode is Opcode.TEXT and fin and mask and size < 2**16
    assert usual_message(b"..." + data + b"......", 3) == ((text, 3 + len(data)) if usual else None)
    assert frame_size(bytearray(data + b".")) == len(data)
    for cut in {*range(min(len(data), 12)), len(data) - 1}:
        assert (usual_message(data[:cut], 0), frame_size(bytearray(data[:cut]))) == (None, 0)


def test_answers_do_not_depend_on_how_the_bytes_are_cut(prepared, on_sqlite, wires, expected):
    producer, rng, frames = wires.produce(prepared(on_sqlite)), random.Random(0), []
    for seq in range(len(performance().t)):
        text, ping = json.dumps(frame(seq)).encode(), Frame(Opcode.PING, b"")
        split = [Frame(Opcode.TEXT, text[:200], fin=False), ping, Frame(Opcode.CONT, text[200:])]
        frames += rng.choice([split, *[[Frame(Opcode.TEXT, text)]] * 8, [ping, Frame(Opcode.TEXT, text)]])
    data = b"".join(each.serialize(mask=True) for each in frames)
    with producer.socket.protocol_mutex:  # Or a pong might land inside a frame.
        while data:
            size = rng.choice([1, 3, 700, 1500, 20_000])
            producer.socket.socket.sendall(data[:size])
            data = data[size:]
    producer.leave()
    assert [label["seq"] for label in producer.of("label")] == list(range(len(performance().t)))
    assert (links(producer.seen), producer.of("error")) == (expected, [])
