"""Run a draft with a changed prompt, model or variant, leaving the config as it is."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from sparring.authoring.work import plan_without_app
from sparring.domain.config.model import ModelRef
from sparring.domain.errors import SetupError
from sparring.project.config import load_config
from sparring.project.environment import REFERENCE
from sparring.project.folder import Project
from sparring.project.overlays import nested, overlay
from sparring.runs.options import Options
from sparring.web.form.draft import Draft
from sparring.web.form.fields import Field
from sparring.web.form.known import Known
from sparring.web.form.review import Review

_MODELS = {
    "try.model": "app.assistant.model",
    "try.user": "models.user",
    "try.judge": "models.judge",
}


@dataclass
class Tryout:
    variants: list[str]
    prompt: str | None = None
    """The hosted assistant's prompt; None for an app whose prompt is its own."""
    references: set[str] = field(default_factory=set)
    """The names of the `${NAME}`s that the config itself puts in that prompt."""

    @classmethod
    def of(cls, project: Project, variants: list[str]) -> "Tryout":
        with suppress(SetupError):
            config = plan_without_app(project, None).stored_config
            if (assistant := (config.get("app") or {}).get("assistant")) is not None:
                written = str(assistant.get("prompt") or "")
                prompt = config.get("files", {}).get(assistant.get("prompt_file"), written)
                return cls(variants, prompt.replace("\r\n", "\n"), {*REFERENCE.findall(written)})
        return cls(variants)

    @staticmethod
    def typed_for(options: dict[str, Any]) -> dict[str, list[str]]:
        """The changes that an earlier run was played with, from its stored options."""
        typed = {"try.variant": [options.get("variant") or ""]}
        for name, path in (_MODELS | {"try.prompt": "app.assistant.prompt"}).items():
            value = options.get("overrides", {})
            for key in path.split("."):
                value = value.get(key, {}) if isinstance(value, dict) else {}
            if text := value.get("name") if isinstance(value, dict) else value:
                typed[name] = [str(text)]
        return typed

    @property
    def fields(self) -> list[Field]:
        def model(key: str, label: str) -> Field:
            return Field(key, label, "Blank changes nothing.", "openai:gpt-4o", suggests="models")

        fields = []
        if self.variants:
            choices = (("", "None"), *((name, name) for name in self.variants))
            hint = "A named set-up from the project's config."
            fields.append(Field("try.variant", "Variant", hint, "", "choice", choices))
        if self.prompt is not None:
            hint = "Edit it to see what the change would do."
            fields.append(Field("try.prompt", "The assistant's prompt", hint, widget="text"))
            fields.append(model("try.model", "The assistant's model"))
        return [*fields, model("try.user", "The customer's model"), model("try.judge", "The judge")]

    def options(self, draft: Draft, known: Known, found: Review) -> Options:
        """What is wrong is added to `found`."""
        variant, overrides = draft.text("try.variant") or None, dict[str, Any]()
        try:
            config = load_config(known.project, variant, calls_app=False).config
        except SetupError as error:
            found.add("", *error.problems)
            return Options()
        assistant = config.app and config.app.assistant
        now: dict[str, ModelRef] = {
            "try.user": config.models.user,
            "try.judge": config.models.judge,
        }
        changes: dict[str, Any] = {}
        if assistant:
            now["try.model"] = assistant.model
            changes |= self._changed_prompt(draft.text("try.prompt"), found)
        for name, ref in now.items():
            if typed := draft.text(name).strip():
                server = None if isinstance(ref, str) or typed in known.models else ref.base_url
                if problem := known.model_problem(typed, server):
                    found.add(name, problem)
                # A model with a server of its own stays there, rather than go to another.
                changes[_MODELS[name]] = {"name": typed, "price": None} if server else typed
        for key, value in changes.items():
            overrides = overlay(overrides, nested(key, value))
        return Options(variant=variant, overrides=overrides)

    def _changed_prompt(self, typed: str, found: Review) -> dict[str, str]:
        if not typed.strip() or typed == self.prompt:
            return {}
        for name in sorted({*REFERENCE.findall(typed)} - self.references):
            found.add("try.prompt", f"${{{name}}} would read a secret setting; reword or remove it")
        return {"app.assistant.prompt": typed}
