"""A real X server with one window, for tests and benchmarks of key presses."""

import os
import select
import subprocess
import time

from Xlib import XK, X
from Xlib.display import Display
from Xlib.ext import xtest


class Desktop:
    """`Desktop(program("Xvfb"))`, as a context manager. Programs reach it through `environment`."""

    def __init__(self, program="Xvfb"):
        self._program = program

    def __enter__(self):
        return self.start()

    def start(self):
        """If it is never stopped, it ends with the last process that uses it."""
        command = [self._program, "-displayfd", "1", "-terminate", "-nolisten", "tcp", "-screen", "0", "320x240x24"]
        self._server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self.name = f":{int(self._server.stdout.readline())}"
        self._display = Display(self.name)
        self._display.change_keyboard_control(auto_repeat_mode=X.AutoRepeatModeOff)
        window = self._display.screen().root.create_window(
            0, 0, 320, 240, 0, X.CopyFromParent, event_mask=X.KeyPressMask | X.KeyReleaseMask
        )
        window.map()
        window.set_input_focus(X.RevertToParent, X.CurrentTime)
        self._display.sync()
        return self

    def __exit__(self, *_):
        self._display.close()
        self._server.terminate()
        self._server.communicate()

    @property
    def environment(self):
        inherited = {key: value for key, value in os.environ.items() if key != "WAYLAND_DISPLAY"}
        return inherited | {"DISPLAY": self.name, "XDG_SESSION_TYPE": "x11"}

    def next_key(self, timeout=120):
        """The window's next key, such as `+w` for a press and `-Up` for a release, or None.

        Like a game, it ignores events that are marked as sent by a program.
        """
        deadline = time.monotonic() + timeout
        while True:
            while self._display.pending_events():
                event = self._display.next_event()
                if event.type in (X.KeyPress, X.KeyRelease) and not event.send_event:
                    name = _NAMES[self._display.keycode_to_keysym(event.detail, 0)]
                    return f"+{name}" if event.type == X.KeyPress else f"-{name}"
            if not select.select([self._display], [], [], max(deadline - time.monotonic(), 0))[0]:
                return None

    def received(self):
        """All that the window has received and not yet given."""
        self._display.sync()
        return list(iter(lambda: self.next_key(0), None))

    def any_down(self):
        return any(self._display.query_keymap())

    def tap(self, name):
        for kind in X.KeyPress, X.KeyRelease:
            xtest.fake_input(self._display, kind, self._display.keysym_to_keycode(XK.string_to_keysym(name)))
        self._display.sync()


_NAMES = {keysym: name.removeprefix("XK_") for name, keysym in vars(XK).items() if name.startswith("XK_")}
