"""A minimal OpenID Connect provider on loopback, which signs in whoever is set on it."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, address = self.server, urlsplit(self.path)
        if address.path == "/authorize":
            asked = dict(parse_qsl(address.query))
            self.send_response(302)
            # The code is the nonce, which the token has to repeat.
            granted = {"code": asked["nonce"]}
            refused = {"error": "access_denied", "error_description": provider.refusal}
            answer = urlencode(
                {**(refused if provider.refusal else granted), "state": asked["state"]}
            )
            self.send_header("Location", f"{asked['redirect_uri']}?{answer}")
            self.end_headers()
        elif address.path == "/keys":
            self.reply({"keys": [provider.key.as_dict(private=False)]})
        else:
            paths = {
                "authorization_endpoint": "/authorize",
                "token_endpoint": "/token",
                "jwks_uri": "/keys",
            }
            self.reply(
                {
                    "issuer": provider.url,
                    **{name: provider.url + path for name, path in paths.items()},
                }
            )

    def do_POST(self):
        provider, now = self.server, int(time.time())
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        claims = {
            "iss": provider.url,
            "aud": "churn",
            "sub": "1",
            "iat": now,
            "exp": now + 600,
            "nonce": form["code"],
        }
        token = jwt.encode({"alg": "RS256", "kid": "1"}, claims | provider.person, provider.key)
        self.reply({"access_token": "unused", "token_type": "Bearer", "id_token": token})

    def reply(self, document):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())


@contextmanager
def identity_provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as provider:
        provider.url = f"http://127.0.0.1:{provider.server_port}"
        provider.refusal = None
        provider.key = RSAKey.generate_key(2048, {"kid": "1"})
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        try:
            yield provider
        finally:
            provider.shutdown()
