"""A client for the Kinecue server."""
