"""Prints the licences of the Rust libraries that the programs contain. Run it in the workspace."""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

NOTICE = re.compile(r"(?i)licen[cs]e|copying|copyright|notice")


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked", "--quiet"], text=True)


def main() -> None:
    tree = cargo(
        "tree", "--workspace", "--exclude=agent-bridge-fuzz", "--edges=normal,no-proc-macro", "--prefix=none"
    )
    linked = {" ".join(line.split()[:2]) for line in tree.splitlines()}
    metadata = json.loads(cargo("metadata", "--format-version=1", "--filter-platform=host-tuple"))
    users_of: dict[str, list[str]] = defaultdict(list)
    for package in metadata["packages"]:
        name = f"{package['name']} v{package['version']}"
        if name in linked and package["source"]:
            files = sorted(Path(package["manifest_path"]).parent.iterdir())
            texts = [file.read_text("utf-8") for file in files if NOTICE.match(file.name) and file.is_file()]
            for text in texts or [f"Licence: {package['license']}"]:
                users_of[text.strip()].append(name)
    for text, users in users_of.items():
        print("=" * 79, *users, "", text, "", sep="\n")


if __name__ == "__main__":
    main()
