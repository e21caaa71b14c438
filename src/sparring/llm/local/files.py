"""Finds a model's files, and downloads them once.

The download is a process of its own (this module, run with the model's name), so that it can be
stopped at any moment, and so that the hub's settings do not touch the user's process.
"""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import CancelledError
from pathlib import Path

from huggingface_hub import snapshot_download, try_to_load_from_cache
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils.tqdm import disable_progress_bars, enable_progress_bars

from sparring.domain.errors import SetupError

_WANTED = ["*.json", "*.jinja", "merges.txt", "model*.safetensors"]
_TOLD = 2  # the download's exit code when it has written why it refused


def weight_bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.glob("model*.safetensors"))


def find(name: str) -> Path | None:
    """The model's folder, if all of it is on this machine. Makes no request."""
    if (folder := Path(name).expanduser()).is_dir():
        if not _is_whole(folder):
            raise SetupError(
                f"local:{name}: this folder is not a whole model. "
                "It needs config.json, tokenizer.json and safetensors weights."
            )
        return folder
    try:
        config = try_to_load_from_cache(name, "config.json")
    except HFValidationError:
        raise SetupError(_unknown(name)) from None
    cached = Path(config).parent if isinstance(config, str) else None
    return cached if cached and _is_whole(cached) else None


def download(name: str, stop: threading.Event) -> Path:
    command = [sys.executable, "-P", "-m", __name__, name]
    settings = {**os.environ, "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_VERBOSITY": "error"}
    with subprocess.Popen(
        command, env=settings, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
    ) as process:
        while process.poll() is None:
            if stop.wait(0.1):
                process.kill()
                raise CancelledError
        told = process.communicate()[0].strip()
    if process.returncode == _TOLD:
        raise SetupError(told)
    if (folder := find(name)) is None:
        raise SetupError(f"local:{name}: the download did not finish. Run the command again.")
    return folder


def _is_whole(folder: Path) -> bool:
    index = folder / "model.safetensors.index.json"
    weights = {"model.safetensors"}
    if index.exists():
        weights = set(json.loads(index.read_bytes())["weight_map"].values())
    needed = ("config.json", "tokenizer.json", "tokenizer_config.json", *weights)
    return all((folder / file).exists() for file in needed)


def _unknown(name: str) -> str:
    return (
        f"local:{name}: there is no such folder, and no such public model on Hugging Face. "
        "Write local:OWNER/MODEL or local:FOLDER; a private or gated model needs HF_TOKEN."
    )


def _fetch(name: str) -> None:
    from sparring.llm.local.hardware import place

    disable_progress_bars()
    files = snapshot_download(name, allow_patterns=_WANTED, ignore_patterns="*/*", dry_run=True)
    enable_progress_bars()
    weights = sum(file.file_size or 0 for file in files if file.filename.endswith(".safetensors"))
    if not weights:
        raise SetupError(f"local:{name} has no safetensors weights. Name a model that has.")
    place(name, weights)
    size = sum(file.file_size or 0 for file in files if file.will_download)
    print(f"Downloading {name} from Hugging Face, once: {size / 1e9:.1f} GB.", file=sys.stderr)
    snapshot_download(name, allow_patterns=_WANTED, ignore_patterns="*/*")


def _explain(name: str, error: Exception) -> str:
    if isinstance(error, SetupError):
        return str(error)
    for cause in (error, error.__cause__):
        if getattr(getattr(cause, "response", None), "status_code", 0) in (401, 403, 404):
            return _unknown(name)
    return f"local:{name} could not be downloaded. Check the network and the disk: {error}"


if __name__ == "__main__":
    try:
        _fetch(sys.argv[1])
    except KeyboardInterrupt:
        os._exit(130)  # without waiting for the threads that download
    except Exception as failure:
        print(_explain(sys.argv[1], failure))
        sys.exit(_TOLD)
