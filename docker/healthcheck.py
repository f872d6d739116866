"""Exits with 0 while the server in this container is ready."""

import os
import ssl
import sys
from http.client import HTTPConnection, HTTPSConnection

port = int(os.environ.get("KINECUE_PORT") or 8000)
if os.environ.get("KINECUE_TLS_CERT"):
    # The certificate is for the server's public name, and nothing secret is sent.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    connection = HTTPSConnection("127.0.0.1", port, context=context)
else:
    connection = HTTPConnection("127.0.0.1", port)
connection.request("GET", "/healthz")
sys.exit(connection.getresponse().status != 200)
