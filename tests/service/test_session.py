"""What a session hands to the store, without a store."""

from kinecue.chain import Chain
from kinecue.protocol import Hello
from kinecue_service.broadcast.bus import Bus
from kinecue_service.models.catalog import NO_MODEL
from kinecue_service.sessions.ledger import Ledger
from kinecue_service.sessions.state import Session, Surroundings
from kinecue_service.settings import Settings
from kinecue_service.store import Record


def test_a_commit_without_an_answer_is_sent_again_unchanged_because_it_may_have_been_written():
    ledger, chain = Ledger(Record("hall", 1, 0, 0, b"")), Chain("hall")
    around = Surroundings(Settings(), Bus(store=None), threads=None, commit_soon=None)
    session = Session("hall", Hello(layout="kinect_v1"), NO_MODEL, ledger, around)
    (start,) = ledger.add([chain.begin("0", "wave", 1, None)], 1.0)
    first = session.commit()
    (end,) = ledger.add(chain.end_all("finished"), 2.0)
    assert session.commit() == first
    session.confirm()
    second = session.commit()
    assert (first.events, second.events) == (((1.0, start),), ((2.0, end),))
    assert (second.record.number, second.record.logged) == (2, 2)
