"""Optional dependencies."""

from importlib.util import find_spec

from sparring.domain.errors import SetupError

MODULES = {
    "local": ("torch", "transformers", "llguidance", "psutil"),
    "providers": ("pydantic_ai",),
    "ui": ("fastapi", "uvicorn"),
    "mcp": ("mcp",),
    "temporal": ("temporalio",),
}


def require_extra(extra: str, purpose: str, otherwise: str = "") -> None:
    """Refuse with the command that installs `extra`, unless it is there."""
    if not all(find_spec(module) for module in MODULES[extra]):
        raise SetupError(
            f"{purpose} needs the `{extra}` extra. Install it with: "
            f"{install_command(extra)}{otherwise and f'  ({otherwise})'}"
        )


def install_command(extra: str) -> str:
    """Names the place that Sparring was installed from, since it is on no package index."""
    import json
    import shlex
    import sys
    from importlib.metadata import distribution

    origin = json.loads(distribution("sparring").read_text("direct_url.json") or "{}")
    target = f"sparring[{extra}]"
    if origin:
        url = origin["url"]
        if "vcs_info" in origin:  # an older pip wants a host even for a local repository
            url = "git+" + url.replace("file:///", "file://localhost/")
        target += f" @ {url}"
    return shlex.join([sys.executable, "-m", "pip", "install", target])
