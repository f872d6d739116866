"""The `kinecue` command."""
