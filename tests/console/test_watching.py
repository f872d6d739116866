"""What the console's skeletons may cost the sessions."""

from tests.service.wire import Wires, frame

FRAMES, BATCH = 4000, 100


def test_a_viewer_that_does_not_read_skips_frames_and_holds_up_no_one(server):
    wires = Wires()
    greeting = {"type": "watch", "token": server.token}
    viewer = wires.open(server, f"/v1/sessions/{wires.session}/watch", greeting, max_queue=1)
    producer = wires.produce(server, model=None)
    with viewer.socket, producer.socket:
        for seq in range(FRAMES):
            producer.send(frame(0) | {"seq": seq, "t": seq / 30})
            if seq % BATCH == BATCH - 1:
                producer.until("label", seq=seq)
        while viewer.next()["seq"] < FRAMES:
            producer.send(frame(0) | {"seq": (seq := seq + 1), "t": seq / 30})
    seqs = [view["seq"] for view in viewer.of("view")]
    assert seqs == sorted(seqs)
    assert len(seqs) < FRAMES / 2
