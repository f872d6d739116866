"""The table of methods. Each module here combines algorithms from `kinecue.methods`, and defines `METHOD`."""

from importlib import import_module
from typing import TYPE_CHECKING

from kinecue.errors import SettingError

if TYPE_CHECKING:
    from kinecue.method import AnyMethod

METHODS = ("multiscale", "weighted-covariance", "elastic", "informative-joints")
DEFAULT_METHOD = METHODS[0]


def method_named(name: str) -> "AnyMethod":
    """Loads the method, which leaves the kernels that it needs to serve compiled."""
    if name not in METHODS:
        raise SettingError(f"There is no method {name[:64]!r}. Choose one of {', '.join(METHODS)}.")
    method: AnyMethod = import_module(f"{__name__}.{name.replace('-', '_')}").METHOD
    return method
