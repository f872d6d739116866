"""The JavaScript client. It is a package so that it ships in the wheel, for the server to serve."""
