"""Exits with 0 while the server in this container runs. A restart would not mend its store, so that is not asked."""

import os
import ssl
import sys
from http.client import HTTPConnection, HTTPSConnection

given = os.environ.get("KINECUE_PORT", "")
port = int(given) if given.isdigit() else 8000
if os.environ.get("KINECUE_TLS_CERT"):
    # The certificate is for the server's public name, and nothing secret is sent.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    connection = HTTPSConnection("127.0.0.1", port, context=context)
else:
    connection = HTTPConnection("127.0.0.1", port)
connection.request("GET", "/livez")
sys.exit(connection.getresponse().status != 200)
