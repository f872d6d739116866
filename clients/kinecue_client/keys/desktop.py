"""The real keyboard, through pynput, and the reasons for which a system refuses it."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from kinecue_client.keys.bindings import Keys, KeysError
from kinecue_client.keys.keyboard import Keyboard

_WAYLAND = "Wayland forbids pressing keys in other programs"
_USE_X11 = "Choose an X11 (Xorg) session as you log in."

_log = logging.getLogger(__name__)


@contextmanager
def desktop_keyboard(pause_key: Keys, on_pause: Callable[[bool], object]) -> Iterator[Keyboard]:
    """Presses keys in the window that has the focus. `pause_key` pauses and resumes it, from any window."""
    pynput = _pynput()
    controller = pynput.Controller()

    def toggle() -> None:
        keyboard.pause(not keyboard.paused)
        on_pause(keyboard.paused)

    with Keyboard(lambda key, down: controller.touch(_code(pynput, key), down)) as keyboard:
        listener = pynput.GlobalHotKeys({"+".join(key if len(key) == 1 else f"<{key}>" for key in pause_key): toggle})
        with listener:
            yield keyboard


def _pynput() -> Any:
    """It connects to the desktop as it is imported."""
    wayland = sys.platform == "linux" and bool(
        os.environ.get("WAYLAND_DISPLAY") or os.environ.get("XDG_SESSION_TYPE") == "wayland"
    )
    try:
        pynput = import_module("pynput.keyboard")
    except ModuleNotFoundError as error:
        raise KeysError(
            f'Pressing keys needs more software ({error}). In a clone of Kinecue, run: pip install ".[keys]"'
        ) from None
    except ImportError:
        if wayland:
            raise KeysError(f"{_WAYLAND}. {_USE_X11}") from None
        raise KeysError(
            "There is no desktop to press keys on. Run this in a terminal on one, or set DISPLAY."
        ) from None
    if wayland:
        _log.warning("%s, so only those that run on XWayland get them, and can pause them. %s", _WAYLAND, _USE_X11)
    if sys.platform == "darwin" and not import_module("HIServices").AXIsProcessTrusted():
        raise KeysError(
            "macOS forbids this program to press keys. Allow your terminal under System Settings, Privacy & Security, "
            "in both Accessibility and Input Monitoring, and start it again."
        )
    return pynput


def _code(pynput: Any, key: str) -> Any:
    if len(key) > 1:
        return pynput.Key[key]
    # On X11 pynput sends a character to one window as a marked event, which games ignore. A key symbol, which for
    # ASCII is the character's code, goes in as a real keyboard's would.
    if sys.platform == "linux" and key.isascii():
        return pynput.KeyCode.from_vk(ord(key))
    return pynput.KeyCode.from_char(key)
