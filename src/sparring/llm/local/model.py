"""A loaded model: it writes answers, and weighs Yes against No."""

import asyncio
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import llguidance.hf
import torch
from jinja2 import TemplateError
from llguidance import LLTokenizer
from safetensors import SafetensorError
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from sparring.domain.errors import ModelError, ModelRefusedError, SetupError
from sparring.domain.ports import ToolSpec
from sparring.llm.local import attention, files, hardware, int8
from sparring.llm.local.chat import Chat
from sparring.llm.local.engine import Engine
from sparring.llm.local.writer import Writer
from sparring.llm.types import ChatMessage, Completion, Request

LONGEST_ANSWER = 1024
_LONGEST_TOKEN = 16  # characters, as an average that no prose reaches


class LocalModel:
    def __init__(self, name: str, engine: Engine, chat: Chat) -> None:
        self.name, self.engine, self.chat = name, engine, chat
        ends = engine.model.generation_config.eos_token_id
        self._stops = {chat.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self._yes, self._no = (
            [chat.encode(form)[0] for form in (word, word.lower())] for word in ("Yes", "No")
        )

    async def complete(self, request: Request) -> Completion:
        if request.tools and self.chat.call_token is None:
            raise ModelRefusedError(
                f"local:{self.name} cannot call tools: its chat template has no <tool_call>. "
                "Name another model."
            )
        prompt = await asyncio.to_thread(self._prompt, request.messages, request.tools)
        limit = min(LONGEST_ANSWER, self.engine.context - len(prompt))
        writer = await asyncio.to_thread(
            lambda: Writer(request, self.chat, self._vocabulary, self._stops, limit)
        )
        read = await self.engine.run(prompt, writer)
        return Completion(
            text=self.chat.decode(writer.text).strip(),
            tool_calls=tuple(writer.calls),
            unusable=None if writer.finished else f"it was cut off at {limit} tokens",
            input_tokens=len(prompt),
            cached_tokens=max(0, min(len(prompt), len(prompt) + writer.written - 1 - read)),
            output_tokens=writer.written,
        )

    async def margin(self, messages: Sequence[ChatMessage]) -> tuple[float, int]:
        """The log odds that the answer starts with Yes rather than No, and the prompt's tokens."""
        found = []

        def weigh(logits: Tensor) -> list[int]:
            found.append(float(logits[self._yes].logsumexp(0) - logits[self._no].logsumexp(0)))
            return []

        prompt = await asyncio.to_thread(self._prompt, messages)
        await self.engine.run(prompt, weigh)
        return found[0], len(prompt)

    def _prompt(self, messages: Sequence[ChatMessage], tools: Sequence[ToolSpec] = ()) -> list[int]:
        context = self.engine.context
        characters = sum(len(message.get("content") or "") for message in messages)
        if characters < context * _LONGEST_TOKEN:
            try:
                prompt = self.chat.prompt(messages, tools)
            except TemplateError as error:
                raise ModelError(f"its chat template refused the messages: {error}") from None
            if len(prompt) < context:
                return prompt
        raise ModelError(
            f"a prompt of {characters:,} characters does not fit the {context:,} tokens that "
            f"local:{self.name} can read. Name a hosted model under `models` in sparring.yaml."
        )

    @cached_property
    def _vocabulary(self) -> LLTokenizer:
        return llguidance.hf.from_tokenizer(self.chat.tokenizer)


def open_model(name: str, stop: threading.Event) -> LocalModel:
    folder = files.find(name) or files.download(name, stop)
    placement = hardware.place(name, files.weight_bytes(folder))
    try:
        chat = Chat(AutoTokenizer.from_pretrained(folder, trust_remote_code=False))
        model = _load_weights(folder, placement, stop)
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise SetupError(f"local:{name} could not be loaded as a chat model: {error}") from error
    return LocalModel(name, Engine(model, _capacity(model, placement.store_bytes)), chat)


def _load_weights(folder: Path, placement: hardware.Placement, stop: threading.Event) -> Any:
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    model: Any = AutoModelForCausalLM.from_pretrained(
        folder,
        dtype=torch.float32 if placement.precision == "float32" else torch.bfloat16,
        attn_implementation=attention.NAME,
        trust_remote_code=False,
    )
    layers = set(getattr(model.config, "layer_types", None) or ())
    if not model.is_backend_compatible() or layers - {"full_attention", "sliding_attention"}:
        raise ValueError("its architecture is not supported; serve it, and name it with `openai:`")
    if placement.precision == "int8":
        int8.quantize(model, stop)
    return model.to(placement.device)


def _capacity(model: Any, store_bytes: int) -> int:
    """How many tokens' keys and values fit the store."""
    config = model.config
    width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    heads = getattr(config, "num_key_value_heads", config.num_attention_heads)
    token_bytes = 2 * config.num_hidden_layers * heads * width * model.dtype.itemsize
    return int(min(store_bytes // token_bytes, config.max_position_embeddings))
