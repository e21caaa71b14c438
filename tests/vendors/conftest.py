import asyncio
import os

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from sparring.domain.config.model import ModelConfig
from sparring.llm.vendors import VendorProvider
from tests.vendors.wire import Anthropic, Bedrock, Gemini


@pytest.fixture(autouse=True)
def no_real_account(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("AWS_", "ANTHROPIC_", "GOOGLE_", "GEMINI_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "none"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "none"))
    monkeypatch.setenv("AWS_REGION", "us-east-1")


@pytest.fixture(params=[Anthropic, Gemini, Bedrock])
def vendor(request):
    return request.param()


class VendorServer:
    """Gives the queued responses in turn, then the vendor's plain answer."""

    def __init__(self, vendor):
        self.vendor, self.url, self.delay = vendor, "", 0
        self.queue, self.bodies, self.headers, self.providers = [], [], [], []

    async def handle(self, request):
        self.bodies.append(await request.json())
        self.headers.append(request.headers)
        await asyncio.sleep(self.delay)
        status, body, headers = self.queue.pop(0) if self.queue else (200, self.vendor.answer(), {})
        if isinstance(body, str):
            return web.Response(text=body, status=status, headers=headers)
        return web.json_response(body, status=status, headers=headers)

    def will_answer(self, **answer):
        self.queue.append((200, self.vendor.answer(**answer), {}))

    def provider(self, model=None, **settings):
        kind, model = self.vendor.provider, model or self.vendor.model
        settings = {"base_url": self.url, "api_key": "dummy", **settings}
        config = ModelConfig(name=f"{kind}:{model}", **settings)
        self.providers.append(VendorProvider(kind, model, config))
        return self.providers[-1]


@pytest.fixture
async def server(vendor):
    scripted = VendorServer(vendor)
    async with RawTestServer(scripted.handle) as running:
        scripted.url = f"http://127.0.0.1:{running.port}"
        yield scripted
        for provider in scripted.providers:
            await provider.close()
