"""What subscribers and viewers get beside triggers: performances, measures and counted repetitions."""

from tests.service.wire import frame, performance


def test_subscribers_get_each_performance_as_the_producer_does(server, wires):
    subscriber, producer = wires.subscribe(server), wires.produce(server)
    producer.stream(0, len(performance().t))
    subscriber.until("transition", **{"from": "kick"})
    told, sent = (
        [each["performance"] for each in wire.of("transition") if each["from"]] for wire in (subscriber, producer)
    )
    assert told == sent
    assert [done["began"] < done["ended"] and done["similarity"] > 0.6 for done in told] == [True] * 3


def test_measures_go_only_to_those_who_ask_and_need_no_model(server, wires):
    asking, other = wires.subscribe(server, measures=True), wires.subscribe(server, labels=True)
    wires.produce(server, model=None).stream(0, 5)
    measures = asking.until("measures", seq=4)
    assert (measures["session"], measures["body"]) == (wires.session, "0")
    assert measures["angles"]["left_knee"] < 15
    other.until("label", seq=4)
    assert other.of("measures") == []


def test_a_viewer_counts_a_tired_repetition_that_fires_nothing(server, wires):
    server.request("PATCH", f"/v1/models/{wires.model}", json={"settings": {"sensitivity": 0}}).raise_for_status()
    viewer, producer, person = wires.watch(server), wires.produce(server), performance()
    start, end, _ = person.spans[1]
    for seq in range(start - 30, end + 30):
        rest = person.joints[start - 30]
        producer.send(frame(seq, bodies=[{"id": "0", "joints": (rest + 0.55 * (person.joints[seq] - rest)).tolist()}]))
        producer.until("label", seq=seq)
    (counted,) = viewer.until("view", seq=end + 29)["repetitions"]
    assert (counted["from"], counted["performance"]["similarity"] < 0.8) == ("bow", True)
    assert producer.of("transition") == []
