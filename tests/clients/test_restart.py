from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from tests.clients.drivers import in_asyncio, in_chromium, in_node, in_python, plain
from tests.servers import Server, free_port
from tests.support import CLASSES, transitions

from kinecue import Model
from kinecue.recognizer import recognize
from kinecue.synthetic import Person
from kinecue_client import Client


@pytest.fixture(scope="module")
def page_port():
    return free_port()


@pytest.fixture(scope="module")
def mortal(model_path, page_port):
    path = model_path()
    with Server(allow_origin=f"http://127.0.0.1:{page_port}") as server:
        server.upload("moves", path)
        yield server


@pytest.mark.parametrize("drive", [in_python, in_asyncio, in_node, in_chromium])
def test_each_transition_and_label_comes_once_through_a_killed_server(drive, mortal, model_path, page_port):
    model, whole = Model.load(model_path()), Person(11).perform(CLASSES)
    recording = whole.cut(0, whole.spans[-1].end - 15)
    expected = [message | {"session": drive.__name__} for message in plain(recognize(model, [recording]))]
    kill_at = [transition.seq for transition in transitions(model, recording) if transition.to][2]
    frames = list(zip(recording.t.tolist(), recording.joints.tolist(), strict=True))
    job = partial(drive, "through_a_break", url=mortal.url, session=drive.__name__, frames=frames, cut=kill_at + 90)
    witness = Client(mortal.url).subscribe(drive.__name__, require_server=True)
    with ThreadPoolExecutor() as pool, witness:
        running = pool.submit(job, port=page_port) if drive is in_chromium else pool.submit(job)
        while not running.done():
            if (event := witness.receive(0.1)) and event.seq >= kill_at:
                break
        mortal.restart()
        got = running.result()

    assert got["answers"] == expected
    heard = [{key: event[key] for key in event.keys() - {"cursor", "age", "replayed"}} for event in got["events"]]
    assert heard == [message for message in expected if message["type"] == "transition"]
    assert len(heard) == 2 * len(CLASSES)
