"""Where WebSocket frames begin and end (RFC 6455, section 5.2)."""

from websockets.frames import apply_mask  # type: ignore[attr-defined]  # The compiled one, where its wheel has it.

from kinecue.protocol import MAX_MESSAGE_BYTES

_WHOLE_TEXT, _MASKED, _TWO_BYTE_LENGTH, _EIGHT_BYTE_LENGTH = 0x81, 0x80, 126, 127


def framed(text: bytes) -> bytes:
    """A text message as a server puts it on the wire."""
    size = len(text)
    if size < _TWO_BYTE_LENGTH:
        return b"\x81%c%b" % (size, text)
    return b"\x81\x7e" + size.to_bytes(2) + text if size < 2**16 else b"\x81\x7f" + size.to_bytes(8) + text


def frame_size(data: bytearray) -> int:
    """How many bytes the first frame has, or 0 if it is not all here. Of one that is too large, the header will do."""
    if len(data) < 2:
        return 0
    length = data[1] & ~_MASKED
    header = 2 + {_TWO_BYTE_LENGTH: 2, _EIGHT_BYTE_LENGTH: 8}.get(length, 0)
    length = int.from_bytes(data[2:header]) if header > 2 else length
    size = header + 4 * (data[1] >= _MASKED) + (length if length <= MAX_MESSAGE_BYTES else 0)
    return size if size <= len(data) else 0


def usual_message(data: bytes | bytearray, start: int) -> tuple[bytes, int] | None:
    """The text at `start` and where it ends, if a client's whole text message of under 64 KiB is there in one frame."""
    if len(data) - start < 6 or data[start] != _WHOLE_TEXT:
        return None
    length, text = data[start + 1] - _MASKED, start + 6
    if length == _TWO_BYTE_LENGTH:
        length, text = data[start + 2] * 256 + data[start + 3], start + 8
    elif not 0 <= length < _TWO_BYTE_LENGTH:
        return None
    end = text + length
    return (apply_mask(data[text:end], data[text - 4 : text]), end) if end <= len(data) else None
