"""Which of the package's functions call which, as far as the source shows."""

import ast
from dataclasses import dataclass
from functools import cache

from tests.driving import ROOT


@dataclass(frozen=True)
class Function:
    """``uses`` has the full names that it mentions, and such as ``workspace.log`` for the rest."""

    name: str
    parameters: frozenset[str]
    uses: frozenset[str]
    source: str


@cache
def functions():
    """Every top-level function and method by its full name. A page is one function."""
    found = {}
    for path in [*ROOT.glob("churn_core/**/*.py"), *ROOT.glob("pages/*.py")]:
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        tree = ast.parse(path.read_text(encoding="utf-8"))
        names = _imports(tree) | {
            node.name: f"{module}.{node.name}" for node in tree.body if hasattr(node, "name")
        }
        is_page = path.parent.name == "pages"
        for name, node in [(module, tree)] if is_page else _defined(tree, module):
            parameters = frozenset(a.arg for a in ast.walk(node) if isinstance(a, ast.arg))
            own = names | {"self": name.rpartition(".")[0]}
            found[name] = Function(name, parameters, frozenset(_uses(node, own)), ast.unparse(node))
    return found


def reaching(start, within):
    """``start``, and the functions in the package ``within`` that use any of it, however deep."""
    reached = set(start)
    while more := {
        name
        for name, function in functions().items()
        if name.startswith(within) and name not in reached and function.uses & reached
    }:
        reached |= more
    return reached


def _imports(tree):
    return {
        alias.asname or alias.name: f"{node.module}.{alias.name}"
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }


def _defined(scope, prefix):
    for node in scope.body:
        if isinstance(node, ast.FunctionDef):
            yield f"{prefix}.{node.name}", node
        elif isinstance(node, ast.ClassDef):
            yield from _defined(node, f"{prefix}.{node.name}")


def _uses(function, names):
    for node in ast.walk(function):
        if isinstance(node, ast.Name) and node.id in names:
            yield names[node.id]
        elif isinstance(node, ast.Attribute):
            owner = getattr(node.value, "id", None) or getattr(node.value, "attr", "")
            yield f"{names.get(owner, owner)}.{node.attr}"
