"""The demo's project, and what its two runs come to."""

import shutil
import tempfile
from pathlib import Path

import yaml

from sparring.domain.card import Line
from sparring.domain.errors import SetupError
from sparring.domain.outcome import exit_code
from sparring.domain.results import Run

SHOP = Path(__file__).with_name("shop")
FLAWED_SIMULATION = "late-refund"


def copy_shop(folder: Path | None, model: str | None = None) -> Path:
    """A copy to run and edit, in a new temporary folder unless one is named."""
    folder = folder or Path(tempfile.mkdtemp(prefix="sparring-demo-"))
    try:
        if folder.exists() and any(folder.iterdir()):
            raise SetupError(f"{folder} is not empty; name a new folder")
        caches = shutil.ignore_patterns("__pycache__")
        shutil.copytree(SHOP, folder, ignore=caches, dirs_exist_ok=True)
        if model:
            _give_every_role(folder / "sparring.yaml", model)
    except OSError as error:
        raise SetupError(f"cannot write to {folder}: {error}; name another folder") from None
    return folder


def _give_every_role(config_file: Path, model: str) -> None:
    config = yaml.safe_load(config_file.read_bytes())
    config["app"]["assistant"]["model"] = model
    config["models"] = dict.fromkeys(("user", "judge", "tools"), model)
    config_file.write_text(yaml.safe_dump(config, sort_keys=False), "utf-8")


def conclusion(flawed: Run, fixed: Run) -> tuple[Line, int]:
    """What happened, and the exit code: 0 only if the flaw was found and the fix passed."""
    outcomes = {result.name: result.outcome for result in flawed.simulations}
    chance = "A model's answers vary, so another try may differ."
    if (outcome := outcomes[FLAWED_SIMULATION]) != "failed":
        text = f"The flaw was not found: {FLAWED_SIMULATION} came out as {outcome}. {chance}"
        return ("failed", text), 1 if outcome == "passed" else 3
    if code := exit_code(fixed):
        text = f"The flaw was found, but the corrected prompt came out as {fixed.outcome}. {chance}"
        return ("failed", text), code
    return ("passed", "The flaw was found, and the corrected prompt passed."), 0
