"""What a run tells workers of itself, which is never a secret."""

from typing import Any

import msgspec

from sparring import __version__
from sparring.domain.errors import SetupError
from sparring.project.overlays import parse_setting
from sparring.runs.plan import Plan
from sparring.runs.temporal.likeness import digests
from sparring.runs.temporal.messages import Invitation
from sparring.support.secrets import Secrets, credentials_in

_EACH_MACHINES_OWN = {"temporal", "recorder"}


def invitation_to(plan: Plan) -> Invitation:
    """Raises `SetupError` for a run that cannot leave this machine."""
    if plan.function:
        raise SetupError(
            "workers cannot call a function of this process; name it in sparring.yaml, "
            "as `app: {python: module:function}`"
        )
    options, paths = plan.options, plan.project.simulation_paths
    settings = [s for s in options.settings if not parse_setting(s).keys() & _EACH_MACHINES_OWN]
    overrides = {k: v for k, v in options.overrides.items() if k not in _EACH_MACHINES_OWN}
    saved = {e.name: e.fingerprint for e in plan.entries if e.path and paths.get(e.name) == e.path}
    unsaved = [entry.simulation for entry in plan.entries if entry.name not in saved]
    for setting in settings:
        _refuse_secrets(plan, f"--set {setting.partition('=')[0]}", parse_setting(setting))
    _refuse_secrets(plan, "a setting given for this run", overrides)
    for simulation in unsaved:
        if _holds(plan.loaded.secrets, msgspec.to_builtins(simulation)):
            raise SetupError(
                f"simulation {simulation.name!r} holds a secret, which Temporal's history would "
                "keep; save it under simulations/, where workers read their own copy"
            )
    return Invitation(
        version=__version__,
        label=plan.loaded.secrets.hide(plan.label),
        variant=options.variant,
        settings=tuple(settings),
        overrides=overrides,
        max_cost=options.max_cost,
        saved=saved,
        unsaved=unsaved,
        digests=digests(plan.loaded, plan.project.root, (e.simulation for e in plan.entries)),
    )


def _refuse_secrets(plan: Plan, where: str, tree: Any) -> None:
    if any(credentials_in(tree)) or _holds(plan.loaded.secrets, tree):
        raise SetupError(
            f"{where} holds a secret, which Temporal's history would keep; write it as ${{NAME}} "
            "in sparring.yaml or in a variant, and set NAME where the workers run"
        )


def _holds(secrets: Secrets, tree: Any) -> bool:
    text = msgspec.json.encode(tree, enc_hook=str).decode()
    return secrets.hide(text) != text
