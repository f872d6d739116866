"""Decoding and encoding the messages that `kinecue.protocol` defines."""
