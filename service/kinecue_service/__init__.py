"""The Kinecue server."""
