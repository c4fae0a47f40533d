"""Fails if a Rust module imports against the order of layers that its crate's lib.rs lists."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

CRATES = [Path("server/src"), Path("mutter-plugin/src")]
LISTED_LAYER = re.compile(r"^//! \d+\. `(\w+)`", re.MULTILINE)
DECLARED_MODULE = re.compile(r"^(?:pub )?mod (\w+);", re.MULTILINE)
PATH_START = re.compile(r"\b(crate::|(?:super::)+)(?=(\w+|\{[^;]*))")
# Layers that one other layer alone may import.
ONLY_IMPORTER = {"opt_in": "registry"}
# Folders whose files may not mention a word at all.
FORBIDDEN_WORDS = {Path("server/src/elements/model"): "atspi"}


def first_names(path_rest: str) -> list[str]:
    """The names that follow `crate::`: one, or the first name of each item in braces."""
    if not path_rest.startswith("{"):
        return [path_rest]
    names, depth, starts_item = [], 0, False
    for token in re.findall(r"\w+|[{},]", path_rest):
        depth += {"{": 1, "}": -1}.get(token, 0)
        if depth == 0:
            break
        if starts_item:
            names.append(token)
        starts_item = depth == 1 and token in "{,"
    return names


def imports_from_root(code: str, depth: int) -> Iterator[str]:
    """The names that a module, `depth` levels below the crate's root, takes from that root."""
    for start, rest in PATH_START.findall(code):
        if start == "crate::" or start.count("super") >= depth:
            yield from first_names(rest)


def violations(crate: Path) -> Iterator[str]:
    root = (crate / "lib.rs").read_text()
    layers = LISTED_LAYER.findall(root)
    if unlisted := set(layers) ^ set(DECLARED_MODULE.findall(root)):
        yield f"{crate}/lib.rs: its list of layers and its modules differ in {', '.join(sorted(unlisted))}"
        return
    for file in sorted(crate.rglob("*.rs")):
        module = [part for part in file.relative_to(crate).with_suffix("").parts if part != "mod"]
        if module[0] not in layers:
            continue
        code, layer = re.sub(r"//.*", "", file.read_text()), module[0]
        for name in sorted(set(imports_from_root(code, len(module))) & set(layers) - {layer}):
            if layers.index(name) < layers.index(layer):
                yield f"{file}: `{layer}` imports `{name}`, which is above it in {crate}/lib.rs"
            elif ONLY_IMPORTER.get(name, layer) != layer:
                yield f"{file}: only `{ONLY_IMPORTER[name]}` may import `{name}`"
        for folder, word in FORBIDDEN_WORDS.items():
            if file.is_relative_to(folder) and re.search(rf"\b{word}\b", code):
                yield f"{file}: nothing in {folder} may depend on `{word}`"


if __name__ == "__main__":
    sys.exit("\n".join(violation for crate in CRATES for violation in violations(crate)) or None)
