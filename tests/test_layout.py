"""The files of a crate depend one way, so that there is an order in which to read them."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

CRATES = Path(__file__).parent.parent / "crates"


def expand(tree):
    """The paths in a tree such as `a::{b, c::{self, d as e}}`."""
    while group := re.search(r"([\w:]*)\{([^{}]*)\}", tree):
        items = ",".join(group[1] + item.strip() for item in group[2].split(",") if item.strip())
        tree = tree[: group.start()] + items + tree[group.end() :]
    return [path.strip() for path in tree.split(",")]


def imports(source):
    """For each file under `source`, the files that define what it names. Re-exports are followed, and tests left out."""
    files = {path.relative_to(source).with_suffix("").parts: path for path in source.rglob("*.rs")}
    files = {parts[:-1] if parts[-1] in ("mod", "lib") else parts: path for parts, path in files.items()}
    named, aliases = {}, {}
    for module, path in files.items():
        text = re.sub(r"//.*|pub\([^)]*\)", lambda found: "pub" * found[0].startswith("pub"), path.read_text("utf-8"))
        text, named[module] = re.sub(r"#\[cfg\(test\)\]\nmod \w+ \{.*", "", text, flags=re.DOTALL), []
        for public, tree in re.findall(r"^(pub )?use ([^;]*);", text, re.MULTILINE):
            for item in expand(tree):
                target, _, alias = item.partition(" as ")
                words = tuple(target.removesuffix("::self").split("::"))
                aliases[(*module, alias or words[-1])] = words
                named[module] += [] if public else [words]
        body = re.sub(r"^(pub )?use [^;]*;", "", text, flags=re.MULTILINE)
        named[module] += [tuple(item.split("::")) for item in re.findall(r"(?<![\w:.])\w+(?:::\w+)*", body)]

    def home(module, words):
        """The module that defines what a path names, unless the path stays in this one or leaves the crate."""
        first, rest = words[0], words[1:]
        inner = {"crate": (), "self": module, "super": module[:-1]}.get(first, (*module, first))
        if rest and inner in files:
            return home(inner, rest) or ((*inner, rest[0]) if (*inner, rest[0]) in files else inner)
        target = aliases.get((*module, first))
        if target and len(target) > 1 and (target[0] in ("crate", "super") or (*module, target[0]) in files):
            return home(module, target + rest)
        return None

    found = {module: {home(module, words) for words in set(named[module])} - {None, module} for module in files}
    return {files[module]: {files[other] for other in others} for module, others in found.items()}


def circles(source):
    graph = imports(source)
    files = sorted(graph)
    _, labels = connected_components(np.array([[b in graph[a] for b in files] for a in files]), connection="strong")
    groups = ([file for file, own in zip(files, labels, strict=True) if own == label] for label in set(labels))
    return [[str(file.relative_to(source)) for file in group] for group in groups if len(group) > 1]


@pytest.mark.parametrize("crate", sorted(path.name for path in CRATES.iterdir()))
def test_no_files_import_each_other(crate):
    assert circles(CRATES / crate / "src") == []


def test_a_circle_through_a_re_export_is_found(tmp_path):
    (tmp_path / "lib.rs").write_text("mod a;\nmod b;\npub use a::{A, other};\n", "utf-8")
    (tmp_path / "a.rs").write_text("pub struct A(crate::b::B);\n", "utf-8")
    (tmp_path / "b.rs").write_text("use super::A;\npub struct B(Box<A>);\n", "utf-8")
    assert circles(tmp_path) == [["a.rs", "b.rs"]]
