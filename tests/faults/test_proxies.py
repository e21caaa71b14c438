"""`HTTPS_PROXY`, `NO_PROXY` and `SSL_CERT_FILE`, for the app and for the model."""

import select
import socket
import socketserver
import ssl
import threading
from base64 import b64encode
from contextlib import contextmanager

import pytest
import trustme

LOGIN = "me:proxy-password"


class Relay(socketserver.BaseRequestHandler):
    """Passes bytes on to the server's `target`, whatever address was asked for."""

    def handle(self):
        near = self.admitted()
        if near is None:
            return
        with near, socket.create_connection(self.server.target) as far:
            while True:
                source = select.select([near, far], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                (far if source is near else near).sendall(data)


class Tls(Relay):
    def admitted(self):
        return self.server.context.wrap_socket(self.request, server_side=True)


class Proxy(Relay):
    def admitted(self):
        self.server.heard.append(head := self.request.recv(65536))
        known = b64encode(LOGIN.encode()) in head
        self.request.sendall(b"HTTP/1.1 %d X\r\n\r\n" % (200 if known else 407))
        return self.request if known else None


@contextmanager
def relay(handler, target):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.target, server.heard, server.daemon_threads = target, [], True
        server.handle_error = lambda *_: None  # a client that distrusts the certificate hangs up
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def secured(workspace, server):
    """Plays two trials through TLS: one needs the app and the judge, one the judge alone."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(workspace.root / "ca.pem")
    port = int(server.url.rpartition(":")[2])
    with relay(Tls, ("127.0.0.1", port)) as tls, relay(Proxy, tls.server_address) as proxy:
        tls.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(tls.context)
        url = f"https://127.0.0.1:{tls.server_address[1]}"
        workspace.simulation("a", says="hi", questions=[{"ask": "x", "answer": "no"}])

        def play(side, login=LOGIN, **env):
            judge = {"judge": {"name": "judge", "base_url": f"{url}/v1"}}
            workspace.configure(*([{"url": f"{url}/chat"}] if side == "app" else [{}, judge]))
            address = f"http://{login}@127.0.0.1:{proxy.server_address[1]}"
            env = {"SSL_CERT_FILE": "ca.pem", "HTTPS_PROXY": address, "NO_PROXY": ""} | env
            return workspace.cli(env=env | {k.lower(): v for k, v in env.items()}), proxy.heard

        yield play


@pytest.mark.parametrize("side", ["app", "model"])
class TestEachSide:
    def test_the_proxy_is_used_and_the_certificate_trusted(self, secured, side):
        ran, heard = secured(side)
        assert ran.code == 0, ran.text
        assert [head.split()[0] for head in heard] == [b"CONNECT"]

    def test_no_proxy_goes_direct_and_an_unknown_certificate_is_refused(self, secured, side):
        ran, heard = secured(side, NO_PROXY="shop.example, 127.0.0.1", SSL_CERT_FILE="none.pem")
        assert (ran.code, heard) == (3, [])
        assert "SSL_CERT_FILE" in ran.out

    def test_a_refused_login_is_named_and_not_shown(self, secured, side):
        ran, _ = secured(side, login="me:wrong-password")
        assert ran.code == 3
        assert "HTTPS_PROXY" in ran.out
        assert "wrong-password" not in ran.text
