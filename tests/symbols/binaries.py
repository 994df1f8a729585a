"""Builds the test programs, and asks tokay's resolver and independent tools about them."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).resolve().parent / "programs"
C_SOURCES = [PROGRAMS / "main.c", PROGRAMS / "other.c"]


def run(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done


def compile_c(path, *flags, compiler="gcc", sources=C_SOURCES):
    path.parent.mkdir(parents=True, exist_ok=True)
    run(compiler, "-O2", "-Wl,--build-id", *flags, *sources, "-o", path, cwd=path.parent)
    return path


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)[1]


def split_debug(path, debug):
    """Moves a binary's symbols and DWARF to a file of their own."""
    debug.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", path, debug)
    run("strip", path)
    return debug


def symbols(path, *flags):
    """The (name, start, size) of each function that has a size."""
    rows = [line.split() for line in run("nm", "-S", *flags, path).stdout.splitlines()]
    return [(r[3], int(r[0], 16), int(r[1], 16)) for r in rows if len(r) == 4 and r[2] in "tTwW"]


def start_of(path, name):
    return next(start for found, start, _ in symbols(path) if found == name)


def code_addresses(path):
    return sorted({at for _, start, size in symbols(path) for at in range(start, start + size)})


def marked_line(name):
    """The number of the line that a comment in the C program marks."""
    for source in [*C_SOURCES, PROGRAMS / "shared.h"]:
        for number, line in enumerate(source.read_text().splitlines(), 1):
            if line.endswith(f"// line: {name}"):
                return number
    raise KeyError(name)


class Resolver:
    """An answer is a list of calls, outermost first, or the start of a function with no name."""

    def __init__(self, program):
        self.program = program
        self.warnings = ""

    def __call__(self, path, addresses, *dirs, **options):
        text = "".join(f"{address:x}\n" for address in addresses)
        done = run(self.program, path, *dirs, input=text, **options)
        self.warnings = done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def names(self, path, addresses, *dirs, **options):
        answers = self(path, addresses, *dirs, **options)
        return [calls[0]["name"] if isinstance(calls, list) else None for calls in answers]


def llvm_answers(path, addresses):
    """What llvm-symbolizer finds: for each address, its calls, outermost first."""
    text = "".join(f"{address:#x}\n" for address in addresses)
    command = ["llvm-symbolizer", "--output-style=JSON", "--no-demangle", f"--obj={path}"]
    answers = [json.loads(line) for line in run(*command, input=text).stdout.splitlines()]
    return [answer["Symbol"][::-1] for answer in answers]
