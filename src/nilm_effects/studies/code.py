"""A hash of the code that a stage uses. Snakemake itself does not see an imported module change."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from nilm_effects.files import PACKAGE

# The config's values reach each job as its settings, and the others shape only messages.
NO_EFFECT_ON_RESULTS = {f"nilm_effects.{name}" for name in ("config", "errors", "progress")}


@cache
def code_hash(*modules: str) -> str:
    """Covers these modules, all of ours that they import, and the files named after them.

    Comments and layout do not count.
    """
    found: set[str] = set()
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in found | NO_EFFECT_ON_RESULTS and _path(module):
            found.add(module)
            waiting += _parsed(module)[1]
    return hashlib.sha256("".join(_parsed(m)[0] for m in sorted(found)).encode()).hexdigest()[:16]


def _path(module: str) -> Path | None:
    stem = PACKAGE.joinpath(*module.split(".")[1:])
    return next((p for p in (stem / "__init__.py", stem.with_suffix(".py")) if p.is_file()), None)


@cache
def _parsed(module: str) -> tuple[str, list[str]]:
    path = _path(module)
    assert path is not None
    tree = ast.parse(path.read_bytes())
    companions = sorted(p for p in path.parent.glob(f"{path.stem}*") if p.suffix in (".csv", ".j2"))
    text = ast.unparse(tree) + "".join(p.read_text(encoding="utf-8") for p in companions)
    return text, [name for name in _imports(tree) if name.startswith("nilm_effects")]


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
