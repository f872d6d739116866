"""The chain of transitions: the only record of which actions are open. Plain data, so ending them needs no model."""

from dataclasses import dataclass, field

from kinecue.messages import Performance, Place, Position, Reason, Transition


@dataclass(slots=True)
class Chain:
    session: str
    seq: int = -1
    """Of the last frame, which is what every new transition carries."""
    t: float = 0.0
    open: dict[str, Transition] = field(default_factory=dict)
    """By body, the transition that began its action."""

    def begin(
        self,
        body: str,
        label: str,
        confidence: float,
        position: Position | None,
        performance: Performance | None = None,
        place: Place | None = None,
    ) -> Transition:
        """`performance` is that of the action that was open, if one was."""
        self.open[body] = self._link(body, label, confidence, position, place, None, performance)
        return self.open[body]

    def end(
        self,
        body: str,
        reason: Reason,
        position: Position | None = None,
        performance: Performance | None = None,
        place: Place | None = None,
    ) -> list[Transition]:
        """The end of the body's action, if one is open. What is not given is as it was at the start."""
        start = self.open.get(body)
        if start is None:
            return []
        end = self._link(
            body, None, start.confidence, position or start.position, place or start.place, reason, performance
        )
        del self.open[body]
        return [end]

    def end_all(self, reason: Reason) -> list[Transition]:
        return [end for body in list(self.open) for end in self.end(body, reason)]

    def _link(
        self,
        body: str,
        to: str | None,
        confidence: float,
        position: Position | None,
        place: Place | None,
        reason: Reason | None,
        performance: Performance | None,
    ) -> Transition:
        return Transition(
            session=self.session,
            body=body,
            seq=self.seq,
            t=self.t,
            from_=self.open[body].to if body in self.open else None,
            to=to,
            confidence=confidence,
            position=position,
            place=place,
            reason=reason,
            performance=performance,
        )
