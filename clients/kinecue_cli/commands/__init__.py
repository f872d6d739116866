"""One module per command. Each defines `command`, and imports what is slow to load inside it."""
