"""Runs a hook on a class as soon as its module is there, without importing the module."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def when_imported(module_name: str, class_name: str, hook: Callable[[Any], None]) -> None:
    def apply(module: Any) -> None:
        if hasattr(module, class_name):
            hook(getattr(module, class_name))

    if module_name in sys.modules:
        apply(sys.modules[module_name])
        return
    _FINDER.awaited[module_name] = apply
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)


class _Finder:
    """Leaves the finding to the other finders, and only swaps the loader."""

    def __init__(self) -> None:
        self.awaited: dict[str, Callable[[Any], None]] = {}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.awaited:
            return None
        from importlib.util import find_spec

        apply = self.awaited.pop(name)  # so that the search below passes this finder by
        try:
            spec: Any = find_spec(name)
        finally:
            self.awaited[name] = apply
        if spec is not None and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec.loader)
        return spec


class _Loader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        if apply := _FINDER.awaited.pop(module.__name__, None):
            apply(module)


_FINDER = _Finder()
