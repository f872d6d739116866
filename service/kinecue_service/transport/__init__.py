"""WebSockets. This is the only code that knows the internals of uvicorn and websockets."""
