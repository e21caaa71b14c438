"""What the project's files already name. A form may use this, and add no code or address to it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from msgspec.json import encode

from sparring.apps.http.placeholders import names_in
from sparring.authoring.work import plan_without_app
from sparring.domain.config.model import EMBEDDED, ModelConfig, ModelRef
from sparring.domain.config.root import Config
from sparring.domain.errors import SetupError, did_you_mean
from sparring.domain.simulation import Simulation
from sparring.llm.pool import split_name
from sparring.project.config import load_config
from sparring.project.splicing import spelling
from sparring.project.trees import Keys, Problem
from sparring.runs.stage import declared_tools
from sparring.support.secrets import Secrets
from sparring.web.site import Site

_MODEL_NAME = re.compile(r"(?!.*(?:\.\.|//))\w[\w.:/@+-]{0,200}")
_BY_FILE = "the web app cannot add one, so name it in a file first"


class Known:
    def __init__(self, site: Site, *also: Simulation) -> None:
        self.project = site.project()
        self._saved = [row.simulation for row in site.catalog.rows(self.project) if row.simulation]
        self._saved += also
        self._configs: list[tuple[Config, Secrets]] = []
        for variant in (None, *site.variants()):
            with suppress(SetupError):
                loaded = load_config(self.project, variant, calls_app=False)
                self._configs.append((loaded.config, loaded.secrets))

    @cached_property
    def functions(self) -> set[str]:
        return {q.fn for saved in self._saved for q in saved.questions if q.fn}

    @cached_property
    def models(self) -> set[str]:
        named = {EMBEDDED}
        for saved in self._saved:
            named |= {model for _, model in _pinned(saved)}
        for config, secrets in self._configs:
            assistant = config.app and config.app.assistant
            refs = config.models.user, config.models.judge, config.models.tools
            for ref in (*refs, *([assistant.model] if assistant else ())):
                if isinstance(ref, str) or not ref.base_url:
                    named.add(secrets.hide(name_of(ref)))
        return named

    @cached_property
    def tools(self) -> set[str]:
        named = {tool for saved in self._saved for q in saved.questions for tool in q.tools_named}
        for config, secrets in self._configs:
            if app := config.app:
                listed = [*(app.known_tools or ()), *(t.name for t in (app.assistant or app).tools)]
                named |= set(map(secrets.hide, listed))
        return named

    def advice(self, simulation: Simulation) -> Iterator[Problem]:
        yield from self._unknown_tools(simulation)
        apps = [config.app for config, _ in self._configs if config.app]
        if apps and all(app.url and not any(step.python for step in app.setup) for app in apps):
            sent = {name.partition(".")[0] for name in names_in(encode(apps).decode())}
            for key in ("page", "data"):
                if getattr(simulation, key) and key not in sent:
                    yield (key,), f"the app will not get this until its set-up sends {{{{{key}}}}}"

    def _unknown_tools(self, simulation: Simulation) -> Iterator[Problem]:
        """Tool names that the config's list lacks, where it lists them all."""
        try:
            declared = declared_tools(plan_without_app(self.project, None))
        except SetupError:
            return
        for at, question in enumerate(simulation.questions if declared is not None else ()):
            for tool in question.tools_named:
                if tool not in (declared or ()):
                    cure = did_you_mean(tool, declared or ())
                    yield ("questions", at), f"the app has no tool called {tool!r}; {cure}"

    def model_problem(self, typed: str, base_url: str | None = None) -> str | None:
        if typed in self.models:
            return None
        if not _MODEL_NAME.fullmatch(typed):
            return "write provider:name, as in openai:gpt-4o; an address cannot be given here"
        try:
            kind, _ = split_name(ModelConfig(name=typed, base_url=base_url))
        except SetupError as error:
            return str(error)
        return f"the project names no such local model; {_BY_FILE}" if kind == "local" else None

    def problems(self, simulation: Simulation) -> Iterator[Problem]:
        """Needs a simulation whose shape is right."""
        for at, question in enumerate(simulation.questions):
            if question.fn and question.fn not in self.functions:
                yield ("questions", at, "fn"), f"no saved simulation uses this function; {_BY_FILE}"
        for keys, model in _pinned(simulation):
            if problem := self.model_problem(model):
                yield keys, problem
        for key in self._keys_in_hosts() & simulation.data.keys():
            values = {spelling(saved.data[key]) for saved in self._saved if key in saved.data}
            if spelling(simulation.data[key]) not in values:
                where = f"“{key}” chooses the server that requests go to"
                yield ("data",), f"{where}, and no saved simulation uses this value; {_BY_FILE}"

    def _keys_in_hosts(self) -> set[str]:
        apps = [config.app for config, _ in self._configs if config.app]
        steps = [step for app in apps for step in (*app.setup, *app.teardown)]
        urls = filter(None, [*(app.url for app in apps), *(step.url for step in steps)])
        hosts = ["/".join(url.partition("?")[0].split("/")[:3]) for url in urls if url[0] != "/"]
        return {n.split(".")[1] for host in hosts for n in names_in(host) if n.startswith("data.")}


def name_of(ref: ModelRef) -> str:
    return ref if isinstance(ref, str) else ref.name


def _pinned(simulation: Simulation) -> Iterator[tuple[Keys, str]]:
    for at, question in enumerate(simulation.questions):
        if question.model:
            yield ("questions", at, "model"), question.model
    for at, criterion in enumerate(simulation.all_criteria):
        if criterion.model:
            yield ("criteria", at, "model"), criterion.model
