"""`${NAME}` in the config: the environment first, then the project's `.env`."""

import os
import re
from pathlib import Path
from typing import Any

from sparring.domain import limits
from sparring.domain.errors import SetupError
from sparring.project.documents import read_bytes, shown
from sparring.project.trees import Keys, Problem, TreeError

REFERENCE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
_PROVIDERS = (
    "OPENAI_",
    "ANTHROPIC_",
    "GEMINI_",
    "GOOGLE_",
    "AWS_",
    "HF_",
    "SPARRING_",
    "TEMPORAL_",
)
_CREDENTIALS = ("_KEY", "_KEY_ID", "_TOKEN", "_TOKEN_BEDROCK")


class Environment:
    def __init__(self, root: Path) -> None:
        from_file = _read_dotenv(root / ".env")
        for name, value in from_file.items():
            if name.startswith(_PROVIDERS):  # the providers' own libraries look only there
                os.environ.setdefault(name, value)
        self._values = from_file | dict(os.environ)
        self.secrets = {
            name: value
            for name, value in self._values.items()
            if name.startswith(_PROVIDERS) and name.endswith(_CREDENTIALS)
        }

    def expand(self, tree: Any, problems: list[Problem], keys: Keys = ()) -> Any:
        """The tree with references filled in. Each value used joins `secrets`."""
        if len(keys) > limits.NESTING:  # `shape` refuses what is left, and nothing need go deeper
            return None
        if isinstance(tree, dict):
            return {key: self.expand(item, problems, (*keys, key)) for key, item in tree.items()}
        if isinstance(tree, list):
            return [self.expand(item, problems, (*keys, at)) for at, item in enumerate(tree)]
        if not isinstance(tree, str) or "${" not in tree:
            return tree

        def value_of(reference: re.Match[str]) -> str:
            name = reference[1]
            if name not in self._values:
                problems.append((keys, f"{name} is not set; export it, or add {name}=... to .env"))
                return reference[0]
            self.secrets[name] = self._values[name]
            return self._values[name]

        return REFERENCE.sub(value_of, tree)


def _read_dotenv(path: Path) -> dict[str, str]:
    if not path.is_file():
        return {}
    import io

    from dotenv import dotenv_values

    raw = read_bytes(path)
    try:
        text = raw.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        problem = TreeError.not_text(raw, error.start)
        raise SetupError(f"{shown(path)}:{problem.line}: {problem}") from None
    values = dotenv_values(stream=io.StringIO(text, newline=None), interpolate=False)
    return {name: value for name, value in values.items() if value is not None}
