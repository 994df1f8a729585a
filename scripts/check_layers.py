"""Fails when a folder includes a header that it may not. Usage: check_layers.py ROOT"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# What each folder of src/ may include, besides itself. "include" is the public header's folder.
MAY_USE = {
    "include": "",
    "wire": "include",
    "unwind": "",
    "hotspot": "wire unwind",
    "api": "include wire",
    "agent": "include wire unwind hotspot",
    "jvm": "include wire unwind hotspot agent",
    "base": "",
    "perf": "base",
    "profile": "base",
    "symbols": "base profile",
    "store": "base profile",
    "formats": "base profile store symbols analysis report include wire unwind perf process stacks",
    "analysis": "base profile",
    "report": "base profile analysis",
    "process": "base profile symbols include wire unwind hotspot perf",
    "stacks": "base profile symbols include wire unwind hotspot perf process",
    "record": "base profile store symbols include wire unwind hotspot perf process stacks",
    "code": "base profile symbols formats analysis report unwind",
    "server": "base profile store symbols formats analysis report code",
    "fleet": "base profile store symbols formats analysis report",
    "cli": "base profile store symbols formats analysis report include wire unwind record"
    " process code server fleet",
}
# Code inside the profiled process gets these from base, and no more: they allocate nothing.
ALLOCATES_NOTHING = {"base/cursor.h", "base/hash.h", "base/macros.h", "base/modified_utf8.h"}

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def layered_name(root: Path, file: Path) -> str:
    """The file's path, starting with its folder: "base/error.h" or "include/tokay.h"."""
    return os.path.relpath(file, root).removeprefix("src/")


def included_names(root: Path, file: Path) -> Iterator[tuple[int, str]]:
    """The project's own headers that a file includes, however it spells them."""
    for number, line in enumerate(file.read_text(errors="replace").splitlines(), 1):
        if match := INCLUDE.match(line):
            places = (folder / match[1] for folder in (file.parent, root / "src", root / "include"))
            if header := next(filter(Path.is_file, places), None):
                yield number, layered_name(root, header)


def may_include(folder: str, header: str) -> bool:
    if header in ALLOCATES_NOTHING:
        return folder != "include"
    return header.split("/")[0] in (folder, *MAY_USE[folder].split())


def problems(root: Path) -> Iterator[str]:
    for file in sorted([*root.glob("src/**/*"), *root.glob("include/**/*")]):
        if file.suffix not in (".c", ".h", ".inc", ".S"):
            continue
        shown = file.relative_to(root)
        name = layered_name(root, file)
        folder = name.split("/")[0]
        if folder not in MAY_USE:
            yield f"{shown}: {folder} has no row in scripts/check_layers.py"
            continue
        for number, header in included_names(root, file):
            if not may_include(folder, header):
                yield f"{shown}:{number}: {folder} may not include {header}"
            elif name in ALLOCATES_NOTHING and header not in ALLOCATES_NOTHING:
                yield f"{shown}:{number}: {name} may not include {header}"


def main() -> int:
    found = list(problems(Path(sys.argv[1])))
    for problem in found:
        print(problem)
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main())
