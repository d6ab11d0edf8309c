"""Hashes the code that decides a result, so that the result is made again when that code changes.

Snakemake does not notice an edit to an imported module. A hash here starts from some entry points,
and covers every function, class and constant of ours that they refer to, directly or indirectly.
Comments, docstrings and layout never count.
"""

import ast
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from nilm_effects.files import PACKAGE

# A job receives the config's values, and its own rows of the tables of models, as settings. They
# are not hashed here, so that a new config key or a new model does not rerun other work.
SETTINGS_PACKAGE = "nilm_effects.config"
MODEL_TABLES = (
    "nilm_effects.registry.models.NETWORKS",
    "nilm_effects.registry.models.BASELINES",
    "nilm_effects.registry.models.BLOCK_MODELS",
)
# These modules only word messages, put files in place or save time. They cannot change a result.
IGNORED_MODULES = [f"nilm_effects.{name}" for name in ("errors", "progress", "files", "startup")]
DATA_SUFFIXES = (".csv", ".j2")


class Module(NamedTuple):
    definitions: dict[str, list[ast.stmt]]  # by name; "" has the statements that define nothing
    imports: dict[str, str]  # the full dotted name behind each imported name


@cache
def hash_stage(*entry_points: str) -> str:
    """Hash the code of a job. Its messages count, because some of them end up in the results.

    An entry point is the dotted name of a module, or of a function in one.
    """
    return _hash(entry_points, with_messages=True)


@cache
def hash_fit(*entry_points: str) -> str:
    """Hash the code that trains a model. The wording of errors and printed lines does not count."""
    return _hash(entry_points, with_messages=False)


def hash_package() -> str:
    """Hash all of the package's source files, to identify them in a study's provenance."""
    paths = sorted(p for p in PACKAGE.rglob("*") if p.suffix in (".py", *DATA_SUFFIXES))
    return hashlib.sha256(b"".join(map(Path.read_bytes, paths))).hexdigest()[:16]


def _hash(entry_points: Iterable[str], with_messages: bool) -> str:
    waiting, reached = [], {}
    for entry in entry_points:
        names = _parse(entry, with_messages).definitions if _find_file(entry) else []
        waiting += [entry, *(f"{entry}.{name}" for name in names)]
    while waiting:
        if (dotted_name := waiting.pop()) not in reached:
            reached[dotted_name], references = _read_definition(dotted_name, with_messages)
            waiting += references
    text = "\n".join(f"{name}\n{source}" for name, source in sorted(reached.items()) if source)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@cache
def _read_definition(dotted_name: str, with_messages: bool) -> tuple[str, frozenset[str]]:
    """Return the code behind a name of ours without its prose, and the names that it refers to."""
    module_name, _, name = dotted_name.rpartition(".")
    if dotted_name in MODEL_TABLES or module_name in IGNORED_MODULES or not _find_file(module_name):
        return "", frozenset()
    module = _parse(module_name, with_messages)
    statements = module.definitions.get(name, [])
    source, references = "\n".join(map(ast.unparse, statements)), set()
    if not name:
        source += _read_data_files(module_name)
    if name in module.imports:  # then the definition is in another module
        source += module.imports[name]
        references.add(module.imports[name])
    if statements:
        references |= {f"{module_name}.", *_find_references(statements, module_name, module)}
    return source, frozenset(references)


def _find_references(statements: list[ast.stmt], module_name: str, module: Module) -> Iterator[str]:
    for node in (node for statement in statements for node in ast.walk(statement)):
        match node:
            case ast.Attribute(ast.Name(name), attribute) if name in module.imports:
                yield f"{module.imports[name]}.{attribute}"
            case ast.Name(name):
                yield f"{module_name}.{name}"


@cache
def _find_file(module_name: str) -> Path | None:
    package, *parts = module_name.split(".")
    stem = PACKAGE.joinpath(*parts)
    candidates = (stem / "__init__.py", stem.with_suffix(".py")) if package == PACKAGE.name else ()
    return next(filter(Path.is_file, candidates), None)


def _read_data_files(module_name: str) -> str:
    """Return the text of the tables and templates whose names start with the module's name."""
    path = _find_file(module_name)
    assert path
    files = sorted(p for p in path.parent.rglob(f"{path.stem}*") if p.suffix in DATA_SUFFIXES)
    return "".join(file.read_text(encoding="utf-8") for file in files)


@cache
def _parse(module_name: str, with_messages: bool) -> Module:
    path = _find_file(module_name)
    assert path
    holds_settings = module_name.startswith(SETTINGS_PACKAGE)
    remover = _ProseRemover(with_messages)
    definitions: dict[str, list[ast.stmt]] = defaultdict(list)
    for statement in remover.visit(ast.parse(path.read_bytes())).body:
        match statement:
            case ast.Import() | ast.ImportFrom():
                pass
            case ast.ClassDef(name=name, body=body) if holds_settings:
                statement.body = list(filter(_is_logic, body))
                definitions[name].append(statement)
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                definitions[name].append(statement)
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                definitions[name].append(statement)
            case ast.Assign([ast.Tuple(targets)]):
                for target in targets:
                    definitions[ast.unparse(target)].append(statement)
            case _:
                definitions[""].append(statement)
    return Module(dict(definitions), remover.imports)


def _is_logic(statement: ast.stmt) -> bool:
    """Return whether this is a method of a settings class that does more than check the values."""
    return isinstance(statement, ast.FunctionDef) and not any(
        "validator" in ast.unparse(decorator) for decorator in statement.decorator_list
    )


class _ProseRemover(ast.NodeTransformer):
    """Removes docstrings, and perhaps messages, from a module. It also notes every import."""

    def __init__(self, keeps_messages: bool) -> None:
        self.keeps_messages = keeps_messages
        self.imports: dict[str, str] = {}

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            self.imports |= {name.asname or name.name: prefix + name.name for name in node.names}
        # Only statements can change, and visiting every expression would take most of the time.
        return node if isinstance(node, ast.expr) else super().visit(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        match node.value:
            case ast.Constant(str()):  # a docstring
                return None
            case ast.Call(ast.Name("print")) if not self.keeps_messages:
                return None
            case ast.Call(ast.Attribute(ast.Name("sys"), "exit")) if not self.keeps_messages:
                node.value = node.value.func
        return node

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        if isinstance(node.exc, ast.Call) and not self.keeps_messages:
            node.exc = node.exc.func
        return node
