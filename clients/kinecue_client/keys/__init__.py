"""Gestures and postures as key presses. docs/playing.md describes them."""

from kinecue_client.keys.bindings import Binding, KeysError, parse_binding
from kinecue_client.keys.controls import Controls
from kinecue_client.keys.keyboard import Keyboard
from kinecue_client.keys.setups import Setup, load_setup

__all__ = ["Binding", "Controls", "Keyboard", "KeysError", "Setup", "load_setup", "parse_binding"]
