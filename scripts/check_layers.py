"""Fails when a file includes a header that it may not. Usage: check_layers.py ROOT

1. Each folder of src/ includes only the folders in its row of MAY_USE.
2. No two subfolders of a folder include each other, directly or through others.
3. The same holds for modules, where a module is NAME.c with NAME.h, NAME_internal.h, and its
   parts for one processor, such as NAME_x86_64.c.
4. The recorder's sources do not look inside the profile. They emit events, and pass the profile
   only to functions that intern a name or a stack, or add a warning.
"""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# What each folder of src/ may include, besides itself. "include" is the public header's folder.
MAY_USE = {
    "include": "",
    "wire": "include",
    "unwind": "",
    "runtimes": "wire unwind",
    "api": "include wire",
    "agent": "include wire unwind runtimes",
    "jvm": "include wire unwind runtimes agent",
    "base": "",
    "perf": "base",
    "profile": "base",
    "symbols": "base profile",
    "store": "base profile",
    "formats": "base profile store symbols analysis report include wire unwind perf process stacks",
    "analysis": "base profile",
    "report": "base profile analysis",
    "process": "base profile symbols include wire unwind runtimes perf",
    "stacks": "base profile symbols include wire unwind runtimes perf process",
    "record": "base profile store symbols include wire unwind runtimes perf process stacks",
    "code": "base profile symbols formats analysis report unwind",
    "server": "base profile store symbols formats analysis report code",
    "fleet": "base profile store symbols formats analysis report",
    "cli": "base profile store symbols formats analysis report include wire unwind record"
    " process code server fleet",
}
# Code inside the profiled process gets these from base, and no more: they allocate nothing.
ALLOCATES_NOTHING = {
    "base/base64_digit.h",
    "base/cursor.h",
    "base/hash.h",
    "base/macros.h",
    "base/modified_utf8.h",
}

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
PROFILE_ACCESS = re.compile(r"\bprofile->|\btk_(thread|process)_row\(")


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


def subfolder_of(name: str) -> str | None:
    """The first level under its folder, if any: formats/firefox for formats/firefox/export/a.c."""
    parts = name.split("/")
    return "/".join(parts[:2]) if len(parts) > 2 else None


def module_of(name: str) -> str:
    return re.sub(r"(_internal|_x86_64|_aarch64)?\.\w+$", "", name)


def cycles(includes: list[tuple[str, str]], group_of: Callable[[str], str | None]) -> Iterator[str]:
    """Describes the cycles among the groups that files belong to, leaving out each one found."""
    uses: defaultdict[str, set[str]] = defaultdict(set)
    for name, header in includes:
        user, used = group_of(name), group_of(header)
        if user and used and user != used:
            uses[user].add(used)
    while True:
        try:
            TopologicalSorter({user: sorted(used) for user, used in uses.items()}).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            yield "these include each other: " + " -> ".join(cycle)
            uses[cycle[0]].remove(cycle[1])
        else:
            return


def problems(root: Path) -> Iterator[str]:
    includes = []
    for file in sorted([*root.glob("src/**/*"), *root.glob("include/**/*")]):
        if file.suffix not in (".c", ".h", ".inc", ".S"):
            continue
        shown = file.relative_to(root)
        name = layered_name(root, file)
        folder = name.split("/")[0]
        if folder not in MAY_USE:
            yield f"{shown}: {folder} has no row in scripts/check_layers.py"
            continue
        if name.startswith("record/sources/") and PROFILE_ACCESS.search(file.read_text()):
            yield f"{shown}: a source may not read or write the profile's tables"
        for number, header in included_names(root, file):
            includes.append((name, header))
            if not may_include(folder, header):
                yield f"{shown}:{number}: {folder} may not include {header}"
            elif name in ALLOCATES_NOTHING and header not in ALLOCATES_NOTHING:
                yield f"{shown}:{number}: {name} may not include {header}"
    yield from cycles(includes, subfolder_of)
    yield from cycles(includes, module_of)


def main() -> int:
    found = list(problems(Path(sys.argv[1])))
    for problem in found:
        print(problem)
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main())
