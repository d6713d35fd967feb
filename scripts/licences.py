"""Prints the licences of the crates that are linked into some packages: licences.py TRIPLE PACKAGE..."""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

NAMES = ("licen", "copying", "copyright", "notice", "unlicense")


def cargo(*arguments: str) -> str:
    return subprocess.run(["cargo", *arguments, "--locked"], check=True, stdout=subprocess.PIPE, text=True).stdout


def main(triple: str, *packages: str) -> None:
    chosen = [f"--package={package}" for package in packages]
    tree = cargo("tree", "--edges=normal,no-proc-macro", "--prefix=none", f"--target={triple}", *chosen)
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    crates = json.loads(cargo("metadata", "--format-version=1"))["packages"]
    users: dict[str, list[str]] = defaultdict(list)
    print("Cuewire contains Rust's standard library (MIT OR Apache-2.0) and these crates, unchanged.")
    print("The source of each is at https://crates.io/crates/NAME/VERSION.")
    print("Its built-in head is derived from the KEMAR measurements of Bill Gardner and Keith Martin,")
    print("MIT Media Lab, 1994.\n")
    for crate in crates:
        if crate["source"] and (crate["name"], "v" + crate["version"]) in linked:
            name = f"{crate['name']} {crate['version']}"
            authors = ", by " + ", ".join(crate["authors"]) if crate["authors"] else ""
            print(f"{name}: {crate['license']}{authors}")
            for file in sorted(Path(crate["manifest_path"]).parent.iterdir()):
                if file.is_file() and file.name.lower().startswith(NAMES):
                    users[file.read_text(encoding="utf-8", errors="replace").strip()].append(name)
    for text, names in users.items():
        print(f"\n{'=' * 79}\nFrom {', '.join(names)}:\n\n{text}")


if __name__ == "__main__":
    main(*sys.argv[1:])
