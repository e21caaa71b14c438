"""Keys, addresses, workers and strangers; and that the recorder is inert outside a run."""

import asyncio
import stat
import subprocess
import sys
from contextlib import closing, suppress

import pytest

from sparring.domain.config.watchers import RecorderConfig
from sparring.domain.errors import AppError, SetupError
from sparring.domain.transcript import NOTHING_OBSERVED
from sparring.events.recorder import journal, open_recorder
from sparring.trace import ticket
from sparring.trace.servers import HEADER
from tests.apps.clock import until
from tests.apps.harness import reserved_port
from tests.recorder.harness import KEY, Client, Gate, gunicorn, node, serving

SERVERS = {
    "python": lambda: gunicorn("on_flask:app", workers=3),
    "node": lambda: node("on-express.mjs"),
}


@pytest.fixture(scope="module", params=SERVERS)
def url(request, tmp_path_factory):
    with serving(SERVERS[request.param](), tmp_path_factory.mktemp("home")) as url:
        yield url


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("SPARRING_KEY", raising=False)
    return tmp_path


async def test_several_workers(app):
    turns = await asyncio.gather(*(app.play("refund", order=str(n)) for n in range(60)))
    assert [t.observed.events[0].args["order"] for t in turns] == [str(n) for n in range(60)]


async def test_a_mark_that_first_runs_in_a_later_turn_was_watched_in_the_earlier(
    session, recorder, tmp_path
):
    with serving(gunicorn("undeclared:app"), tmp_path) as url:
        app = Client(session, recorder, url)
        assert not (await app.play()).observed.coverage.sees("write", "refunds")
        first = recorder.watch(1, None)
        await app.post(headers=first.headers)
        first.replied()
        await app.play("refunds", turn=2)
        coverage = (await first.collect()).coverage
    assert coverage.sees("write", "refunds") and coverage.sees("write")
    assert not coverage.sees("write", "orders") and not coverage.sees("read", "refunds")


async def test_a_worker_that_djangos_views_start_is_not_the_first_turns_work(
    session, recorder, tmp_path
):
    with serving(gunicorn("on_django:wsgi"), tmp_path) as url:
        played = await Client(session, recorder, url).play("queue")
    assert played.seen == [] and "outside any request" in played.observed.coverage.gap


@pytest.mark.parametrize("server", SERVERS)
async def test_the_app_may_start_before_the_key_exists(server, home, session):
    with serving(SERVERS[server](), home, key="") as url:
        assert (await Client(session, None, url).post("refund"))[0] == 200
        assert not ticket.key_file().exists()
        async with open_recorder(RecorderConfig()) as recorder:
            assert (await Client(session, recorder, url).play("refund")).seen
    assert stat.S_IMODE(ticket.key_file().stat().st_mode) == 0o600
    assert list(ticket.key_file().parent.iterdir()) == [ticket.key_file()]


async def test_a_home_that_cannot_be_written_does_not_stop_a_run(home):
    (home / ".config").write_text("a file where the folder should be")
    async with open_recorder(RecorderConfig()) as recorder:
        observed = await recorder.watch(1, None).collect()
    assert "set SPARRING_KEY" in observed.coverage.gap


async def test_with_no_recorder_in_the_app(recorder):
    async def knock(headers):
        pass

    assert await recorder.probe(knock) is None
    assert await recorder.watch(1, None).collect() == NOTHING_OBSERVED
    with pytest.raises(AppError, match="not sandboxed"):
        await recorder.watch(1, Gate()).collect()


async def test_another_key_gets_silence(url, session, monkeypatch):
    monkeypatch.setenv("SPARRING_KEY", "another")
    async with open_recorder(RecorderConfig()) as recorder:
        app = Client(session, recorder, url)
        assert await recorder.probe(app.knock) is None
        assert (await app.play("refund")).observed == NOTHING_OBSERVED


async def test_recorder_url_names_the_listener(url, session, monkeypatch):
    monkeypatch.setenv("SPARRING_KEY", KEY)
    with reserved_port() as port:
        config = RecorderConfig(url=f"http://localhost:{port}")
        async with open_recorder(config) as recorder:
            assert f";{port};" in recorder.watch(1, None).headers[HEADER]
            assert (await Client(session, recorder, url).play("refund")).seen
            with pytest.raises(SetupError, match=f"cannot listen on port {port}"):
                await open_recorder(config).__aenter__()


async def test_the_recorder_is_reached_through_a_forwarder(url, session, monkeypatch):
    async def pipe(reader, writer):
        with closing(writer), suppress(ConnectionError):
            while data := await reader.read(65536):
                writer.write(data)
            writer.write_eof()
            await over.wait()

    async def forward(reader, writer):
        inner_reader, inner_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(pipe(reader, inner_writer), pipe(inner_reader, writer))

    monkeypatch.setenv("SPARRING_KEY", KEY)
    over = asyncio.Event()
    with reserved_port() as port:
        async with await asyncio.start_server(forward, "127.0.0.1", 0) as forwarder:
            outer = forwarder.sockets[0].getsockname()[1]
            config = RecorderConfig(url=f"http://127.0.0.1:{outer}", port=port)
            async with open_recorder(config) as recorder:
                assert f";{outer};" in recorder.watch(1, None).headers[HEADER]
                app = Client(session, recorder, url)
                assert await recorder.probe(app.knock)
                assert (await app.play("refund")).seen[0] == ("tool", "issueRefund")
                assert (await app.play("refund", gate=Gate("made"))).results == ["made"]
            over.set()


@pytest.mark.parametrize("address", ["localhost:80", "https://localhost", "http://localhost:x"])
async def test_a_wrong_recorder_url_is_refused(address):
    with pytest.raises(SetupError, match=r"recorder\.url"):
        await open_recorder(RecorderConfig(url=address)).__aenter__()


async def test_a_listener_without_the_key_learns_nothing(app):
    heard = asyncio.Queue()

    async def impostor(reader, writer):
        await reader.readline()
        writer.write(b"0" * 64 + b"\n")
        heard.put_nowait(await reader.read())
        writer.close()

    async with await asyncio.start_server(impostor, "127.0.0.1", 0) as server:
        stale = ticket.Ticket("watch", "0" * 32, *server.sockets[0].getsockname())
        headers = {HEADER: ticket.write_ticket(KEY.encode(), stale)}
        assert await app.post("refund", headers=headers) == (200, [{"refunded": "1042"}])
        assert await heard.get() == b""
    assert await app.post("refund", headers=headers) == (200, [{"refunded": "1042"}])


async def connect(watch, key):
    issued = ticket.read_ticket(KEY.encode(), watch.headers[HEADER])
    reader, writer = await asyncio.open_connection(issued.host, issued.port)
    writer.write(ticket.greeting(key.encode(), issued.id, "open", "0" * 32))
    return await reader.readline(), writer


async def test_holding_a_ticket_is_not_enough_to_report_events(recorder):
    watch = recorder.watch(1, None)
    answer, writer = await connect(watch, "not the key")
    writer.close()
    assert answer == b"" and await watch.collect() == NOTHING_OBSERVED


@pytest.mark.parametrize(
    ("last_words", "gap"), [(b"", "broke off"), (b"{]\n", "unreadable"), (None, "still at work")]
)
async def test_a_recorder_that_fails_vouches_for_nothing(recorder, monkeypatch, last_words, gap):
    watch = recorder.watch(1, None)
    _, writer = await connect(watch, KEY)
    writer.write(b'{"op": "call", "id": 1, "name": "issueRefund"}\n')
    if last_words is None:
        await until(lambda: watch.journal.observed().events)
        monkeypatch.setattr(journal, "LATE_SECONDS", 0)
    else:
        writer.write(last_words)
        writer.close()
    observed = await watch.collect()
    writer.close()
    assert [event.name for event in observed.events] == ["issueRefund"]
    assert gap in observed.coverage.gap and not observed.coverage.sees("error")


async def test_a_replay_while_the_turn_is_open_records_nothing(app, order, release):
    watch = app.recorder.watch(1, None)
    request = await app.held(watch, order=order)
    replay = asyncio.create_task(app.post("refund", headers=watch.headers))
    await until(lambda: len(watch.readers) == 2)
    watch.replied()
    release()
    await request
    assert await replay == (200, [{"refunded": "1042"}])
    assert (await watch.collect()).events == ()


async def test_a_call_after_its_turn_voids_that_turn(app, order, release):
    watch = app.recorder.watch(1, None)
    await app.post("straggle", order=order, headers=watch.headers)
    watch.replied()
    assert (await watch.collect()).coverage.sees("tool", "issueRefund")
    release()
    async with asyncio.timeout(60):
        while (observed := await watch.collect()).coverage.sees("tool", "issueRefund"):
            await asyncio.sleep(0.02)
    assert "after its request had ended" in observed.coverage.gap


INERT = """
import sys
def audit(event, args):
    assert not event.startswith(("socket.", "os.mkdir", "subprocess.")), event
    assert event != "open" or args[1] == "r", args
sys.addaudithook(audit)
before, hook = set(sys.modules), sys.excepthook
import sparring
sparring.record()
assert sparring.tool(lambda: 7)() == 7
sparring.read("a"), sparring.wrote("b"), sparring.failed("c")
import logging
logging.basicConfig(format="logged: %(message)s")
logging.error("as ever")
assert sys.excepthook is hook
for name in set(sys.modules) - before - {"sparring"}:
    assert name.startswith("sparring.trace") or name.split(".")[0] in sys.stdlib_module_names, name
"""


def test_outside_a_run_nothing_is_opened_or_written(home):
    done = subprocess.run(
        [sys.executable, "-B", "-c", INERT], cwd=home, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "logged: as ever\n")
    assert not any(home.iterdir())
