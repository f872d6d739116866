"""Producers' sessions: their state, their connections, and their way into the store."""
