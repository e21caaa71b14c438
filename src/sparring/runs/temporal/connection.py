"""Connect to the Temporal server, or say within seconds why that cannot be done."""

import asyncio
import re
from datetime import timedelta
from functools import cache
from pathlib import Path

from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.runtime import Runtime, TelemetryConfig
from temporalio.service import RPCError, RPCStatusCode, TLSConfig

from sparring.domain.errors import SetupError
from sparring.project.config import LoadedConfig
from sparring.project.documents import read_bytes

_ANSWER_SECONDS = 6
ANSWER_TIMEOUT = timedelta(seconds=_ANSWER_SECONDS)
_DENIED = (RPCStatusCode.UNAUTHENTICATED, RPCStatusCode.PERMISSION_DENIED)
_DENIED_WORDS = re.compile(r"unauthenticated|unauthorized|permission ?denied", re.IGNORECASE)


async def connect(loaded: LoadedConfig, root: Path, identity: str) -> Client:
    """Raises `SetupError`."""
    config, tls = loaded.config.temporal, _tls(loaded, root)
    if "://" in config.address:
        raise _problem(
            loaded, "address", "write host:port, with no scheme; for TLS add `tls: true`"
        )
    try:
        async with asyncio.timeout(_ANSWER_SECONDS):
            client = await Client.connect(
                config.address,
                namespace=config.namespace,
                api_key=config.api_key,
                tls=tls,
                identity=identity,
                runtime=_runtime(),
            )
            await ping(client)
    except (RPCError, RuntimeError, ValueError, TimeoutError) as error:
        raise _problem(loaded, *_diagnosis(loaded, error, bool(tls))) from None
    return client


async def ping(client: Client) -> None:
    """Raises `RPCError` unless the server answers for the namespace."""
    request = DescribeNamespaceRequest(namespace=client.namespace)
    await client.workflow_service.describe_namespace(request, timeout=ANSWER_TIMEOUT)


@cache
def _runtime() -> Runtime:
    """Without the SDK's own log, which would fill the terminal during an outage."""
    return Runtime(telemetry=TelemetryConfig(logging=None), worker_heartbeat_interval=None)


def _tls(loaded: LoadedConfig, root: Path) -> TLSConfig | bool:
    config = loaded.config.temporal
    names = config.ca_file, config.cert_file, config.key_file
    if bool(config.cert_file) != bool(config.key_file):
        given = "cert_file" if config.cert_file else "key_file"
        raise _problem(loaded, given, "mutual TLS takes both `cert_file` and `key_file`")
    if config.tls is False and (any(names) or config.server_name):
        raise _problem(loaded, "tls", "certificates need TLS; remove them, or `tls: false`")
    if config.tls is False or not any((config.tls, config.api_key, config.server_name, *names)):
        return False
    ca, cert, key = (read_bytes(root / Path(name).expanduser()) if name else None for name in names)
    return TLSConfig(
        server_root_ca_cert=ca, domain=config.server_name, client_cert=cert, client_private_key=key
    )


def _diagnosis(loaded: LoadedConfig, error: Exception, tls: bool) -> tuple[str, str]:
    """The key to look at, and what to say of it."""
    config = loaded.config.temporal
    server, status = f"Temporal server at {config.address}", getattr(error, "status", None)
    if status == RPCStatusCode.NOT_FOUND:
        return "namespace", (
            f"the {server} has no namespace {config.namespace!r}; correct `temporal.namespace`, "
            "or make it with `temporal operator namespace create`"
        )
    if status in _DENIED or _DENIED_WORDS.search(str(error)):
        return "api_key", (
            f"the {server} denied access to the namespace {config.namespace!r}; "
            "check `temporal.api_key` and `temporal.namespace`"
        )
    if "refused" in str(error).lower():
        return "address", (
            f"there is no {server}; start one with `temporal server start-dev`, "
            "or correct `temporal.address`"
        )
    also = "the certificates" if tls else "whether the server needs `tls: true`"
    reason = loaded.secrets.hide(str(error))[-300:] or f"no answer in {_ANSWER_SECONDS} s"
    return (
        "address",
        f"cannot connect to the {server} ({reason}); check `temporal.address` and {also}",
    )


def _problem(loaded: LoadedConfig, key: str, message: str) -> SetupError:
    return SetupError(*loaded.located([(("temporal", key), message)]))
