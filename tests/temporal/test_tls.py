"""The real server behind a door that wants mutual TLS and an API key, as Temporal Cloud does."""

import asyncio
import ssl
from contextlib import suppress

import hpack
import pytest
import trustme

from sparring import arun
from sparring.domain.errors import SetupError
from tests.support.workspace import mentions

KEY = "temporal-key-5c1d7e9b"
PREFACE_BYTES, HEADERS_FRAME = 24, 1


class Door:
    """Ends TLS, and notes the `authorization` of each HTTP/2 request that it passes on."""

    def __init__(self, port):
        self.keys, self._port = set(), port

    async def serve(self, client, to_client):
        server, to_server = await asyncio.open_connection("127.0.0.1", self._port)
        answering = asyncio.create_task(self._answers(server, to_client))
        with suppress(OSError, EOFError, asyncio.CancelledError):
            await self._requests(client, to_server)
        answering.cancel()
        to_server.close()
        to_client.close()

    async def _answers(self, server, to_client):
        while chunk := await server.read(65536):
            to_client.write(chunk)

    async def _requests(self, client, to_server):
        decoder = hpack.Decoder()
        to_server.write(await client.readexactly(PREFACE_BYTES))
        while head := await client.readexactly(9):
            frame = await client.readexactly(int.from_bytes(head[:3]))
            if head[3] == HEADERS_FRAME:
                self.keys.add(dict(decoder.decode(frame)).get("authorization"))
            to_server.write(head + frame)


async def test_mutual_tls_and_an_api_key(project, dev_server, monkeypatch):
    authority, door = trustme.CA(), Door(dev_server.port)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("temporal.test").configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    context.set_alpn_protocols(["h2"])
    listener = await asyncio.start_server(door.serve, "127.0.0.1", 0, ssl=context)
    client = authority.issue_cert("client.test")
    project.write("ca.pem", authority.cert_pem.bytes())
    project.write("other-ca.pem", trustme.CA().cert_pem.bytes())
    project.write("client.pem", client.cert_chain_pems[0].bytes())
    project.write("client.key", client.private_key_pem.bytes())
    secure = {
        "address": f"127.0.0.1:{listener.sockets[0].getsockname()[1]}",
        "api_key": "${TEMPORAL_API_KEY}",
        "server_name": "temporal.test",
        "ca_file": "ca.pem",
        "cert_file": "client.pem",
        "key_file": "client.key",
    }
    monkeypatch.setenv("TEMPORAL_API_KEY", KEY)
    project.configure(temporal=secure)
    project.simulation("one", says="hi", questions=[mentions("hi")])
    await asyncio.to_thread(project.fleet.hire, project.root)

    async def run(**changes):
        changed = {f"temporal.{key}": value for key, value in changes.items()}
        return await arun(project=project.root, engine="temporal", set=changed)

    assert (await run()).outcome == "passed"
    assert door.keys == {f"Bearer {KEY}"}
    with pytest.raises(SetupError, match=r"cannot connect.*certificates"):
        await run(ca_file="other-ca.pem")
    with pytest.raises(SetupError, match=r"cannot connect.*certificates"):
        await run(cert_file=None, key_file=None)
    with pytest.raises(SetupError, match="takes both `cert_file` and `key_file`"):
        await run(key_file=None)
    listener.close()
