"""Each extra of pyproject.toml brings what the commands that it serves import."""

import ast
import re
import sys
import tomllib

import pytest

from baselines.cli.common import EXTRAS
from tests.support import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
MODULE_OF = {"PyStemmer": "Stemmer", "pyyaml": "yaml"}
COMES_WITH = {"transformers": {"huggingface_hub"}, "openai": {"httpx"}}


def modules(requirements):
    found = set()
    for requirement in requirements:
        name, extra = re.match(r"([\w.-]+)(?:\[(\w+)\])?", requirement).groups()
        own = name == "qrcd-eval"
        found |= brought_by(extra) if own else {MODULE_OF.get(name, name.replace("-", "_"))}
    return found


def brought_by(extra):
    return modules(PROJECT["optional-dependencies"][extra])


def imports(path, in_functions):
    """The libraries that a file imports, also through the top of other files of `baselines`."""
    tree, found = ast.parse(path.read_bytes()), set()
    for node in ast.walk(tree) if in_functions else tree.body:
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            found |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    files = [ROOT / f"{name.replace('.', '/')}.py" for name in found if name.startswith("baselines.")]
    libraries = {name.partition(".")[0] for name in found} - {"baselines", "qrcd_eval"}
    return libraries.union(*(imports(f, False) for f in files if f.exists())) - sys.stdlib_module_names


@pytest.mark.parametrize(
    ("extra", "folders", "in_functions"),
    [
        (None, "cli", False),
        ("baselines", "reader training", True),
        ("search", "retriever", False),
        ("retrieve", "retriever", True),
        ("prompt", "prompt", True),
    ],
)
def test_an_extra_brings_what_its_commands_import(extra, folders, in_functions):
    files = [path for folder in folders.split() for path in (ROOT / "baselines" / folder).glob("*.py")]
    needs = [imports(path, in_functions) for path in files]
    if extra == "search":  # a file with torch at its top is loaded only for a neural retriever
        needs = [libraries for libraries in needs if "torch" not in libraries]
    brought = modules(PROJECT["dependencies"]) | (brought_by(extra) if extra else set())
    brought = brought.union(*(COMES_WITH.get(name, ()) for name in brought))
    assert any(needs) and not set().union(*needs) - brought


@pytest.mark.parametrize("extra", EXTRAS)
def test_a_command_looks_for_all_that_its_extra_brings(extra):
    assert set(EXTRAS[extra]) == brought_by(extra)
