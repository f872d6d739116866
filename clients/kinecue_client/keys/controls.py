"""One stream's transitions and measures, turned into orders for the keyboard."""

from collections.abc import Hashable, Iterator, Mapping, Sequence

from kinecue.messages import Measures, Transition
from kinecue_client.keys.bindings import Binding, Threshold
from kinecue_client.keys.keyboard import Keyboard
from kinecue_client.keys.players import Players

# A held key comes up by itself unless its cause is confirmed this often, so a stalled stream leaves none down.
_ACTION_LEASE_S = 1.0
_POSTURE_LEASE_S = 0.5


class Controls:
    def __init__(self, bindings: Sequence[Binding], keyboard: Keyboard) -> None:
        self._bindings, self._keyboard = list(dict.fromkeys(bindings)), keyboard
        self._sided = any(binding.side for binding in bindings)
        self.needs_measures = any(isinstance(binding.cause, Threshold) for binding in bindings)
        self.players = Players()
        self.in_view: set[str] = set()
        # By body, the bindings whose cause lasts.
        self._actions: dict[str, list[Binding]] = {}
        self._postures: dict[str, list[Binding]] = {}

    def see(self, t: float, bodies: Mapping[str, float]) -> None:
        """Take word that the stream is alive, and of who is in view, each with their `rightwards`."""
        if self._keyboard.paused:
            self.players.unsettle()
        self.players.see(t, bodies)
        self.in_view = set(bodies)
        for body in self._postures.keys() - bodies.keys():
            self._release(body, self._postures.pop(body))
        for body in self._actions.keys() & bodies.keys():
            for binding in self._actions[body]:
                self._keyboard.extend(self._owner(body, binding), _ACTION_LEASE_S)

    def transition(self, transition: Transition, fresh: bool = True) -> None:
        """A start that is not `fresh` presses nothing, but still ends what came before it."""
        body = transition.body
        self._release(body, self._actions.pop(body, []))
        if transition.to is None or not fresh:
            return
        bindings = [binding for binding in self._bindings_of(body) if binding.cause == transition.to]
        self._actions[body] = bindings
        for binding in bindings:
            self._press(body, binding, _ACTION_LEASE_S)

    def measures(self, measures: Measures) -> None:
        body = measures.body
        before = self._postures.get(body, [])
        self._postures[body] = [
            binding
            for binding in self._bindings_of(body)
            if isinstance(binding.cause, Threshold) and binding.cause.is_passed(measures, binding in before)
        ]
        self._release(body, [binding for binding in before if binding not in self._postures[body]])
        for binding in self._postures[body]:
            if binding.hold or binding not in before:
                self._press(body, binding, _POSTURE_LEASE_S)

    def release_all(self) -> None:
        self.in_view = set()
        for held in (self._actions, self._postures):
            while held:
                self._release(*held.popitem())

    def _bindings_of(self, body: str) -> Iterator[Binding]:
        side = self.players.side(body)
        if side or not self._sided:
            yield from (binding for binding in self._bindings if binding.side in (None, side))

    def _press(self, body: str, binding: Binding, lease: float) -> None:
        self.players.settle()
        if binding.hold:
            self._keyboard.hold(self._owner(body, binding), binding.keys, lease)
        else:
            self._keyboard.tap(binding.keys)

    def _release(self, body: str, bindings: list[Binding]) -> None:
        for binding in bindings:
            self._keyboard.release(self._owner(body, binding))

    def _owner(self, body: str, binding: Binding) -> Hashable:
        return self, body, binding
