"""A hash of the code that a stage uses. Snakemake itself does not see an imported module change."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from nilm_effects.files import PACKAGE

# A job has its part of the config, and of the table of networks, among its settings. The others
# shape only messages.
NOT_HASHED = {
    f"nilm_effects.{name}" for name in "config config.fields models errors progress".split()
}


@cache
def code_hash(*modules: str) -> str:
    """Covers these modules, all of ours that they import, and the files named after them.

    Comments and layout do not count.
    """
    found: set[str] = set()
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in found | NOT_HASHED and _path(module):
            found.add(module)
            waiting += _parsed(module)[1]
    return hashlib.sha256("".join(_parsed(m)[0] for m in sorted(found)).encode()).hexdigest()[:16]


def package_hash() -> str:
    parts = (
        path.relative_to(PACKAGE.parent).with_suffix("").parts for path in PACKAGE.rglob("*.py")
    )
    return code_hash(*(".".join(part).removesuffix(".__init__") for part in parts))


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
