"""A small OpenID Connect provider on this machine: discovery, keys, and the code flow with PKCE."""

import json
import secrets
import time
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from authlib.oauth2.rfc7636 import create_s256_code_challenge
from joserfc import jwt
from joserfc.jwk import ECKey

CLIENT_ID, CLIENT_SECRET = "stagewise", "a-secret"


def new_key():
    return ECKey.generate_key("P-256", {"kid": "only"})


class Provider(HTTPServer):
    """Vouches for `subject`, or refuses if that is None. `claims` and `signer` make it lie."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.issuer = f"http://localhost:{self.server_port}"
        self.key = self.signer = new_key()
        self.subject, self.claims, self.codes = None, {}, {}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, url = self.server, urlsplit(self.path)
        if url.path == "/authorize":
            self.authorize(dict(parse_qsl(url.query)))
        elif url.path == "/keys":
            self.answer({"keys": [provider.key.as_dict(private=False)]})
        else:
            self.answer(
                {
                    "issuer": provider.issuer,
                    "authorization_endpoint": f"{provider.issuer}/authorize",
                    "token_endpoint": f"{provider.issuer}/token",
                    "jwks_uri": f"{provider.issuer}/keys",
                    "id_token_signing_alg_values_supported": ["ES256"],
                }
            )

    def authorize(self, asked):
        code = secrets.token_hex()
        self.server.codes[code] = asked | {"sub": self.server.subject}
        reply = {"code": code} if self.server.subject else {"error": "access_denied"}
        back = urlencode(reply | {"state": asked["state"]})
        self.send_response(302)
        self.send_header("Location", f"{asked['redirect_uri']}?{back}")
        self.end_headers()

    def do_POST(self):
        provider = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked = provider.codes.pop(form["code"], None)
        client = b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
        if (
            asked is None
            or self.headers["Authorization"] != f"Basic {client}"
            or form["redirect_uri"] != asked["redirect_uri"]
            or create_s256_code_challenge(form["code_verifier"]) != asked["code_challenge"]
        ):
            return self.answer({"error": "invalid_grant"}, 400)
        now = int(time.time())
        claims = {"iss": provider.issuer, "aud": CLIENT_ID, "iat": now, "exp": now + 60}
        claims |= {"sub": asked["sub"], "nonce": asked["nonce"]} | provider.claims
        id_token = jwt.encode({"alg": "ES256", "kid": "only"}, claims, provider.signer)
        self.answer({"access_token": "unused", "token_type": "Bearer", "id_token": id_token})

    def answer(self, body, status=200):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())
