#!/usr/bin/python3
"""Lists the commands, flags and JSON fields that the built tokay has.

After adding one, run: tests/compatibility/interface.py > tests/compatibility/interface.txt
No line may ever leave that file.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
RECORDING = HERE / "recordings" / "version-1.tokay"
REPORTS = [
    ["info"],
    ["explain"],
    ["threads"],
    ["counters"],
    ["waits"],
    ["memory"],
    ["tree"],
    ["top"],
    ["butterfly", "main"],
    ["annotate", "main"],
    ["markers", "--stacks"],
    ["markers", "--stats"],
    ["diff", RECORDING, "--tree"],
]
# Their keys are the recorded program's own.
OPEN_OBJECTS = {"fields"}


def output(tokay, *words):
    return subprocess.run([tokay, *words], capture_output=True, text=True, check=True).stdout


def flags(tokay, command=()):
    text = output(tokay, *command, "--help")
    listed = text.partition("Commands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  ([a-z]+(?: [a-z]+)?) ", listed, re.MULTILINE):
        yield from flags(tokay, name.split()[: len(command) + 1])
    for letter, name, value in re.findall(
        r"^  (?:(-\w), )?(--[-\w]+)( [A-Z])?", text, re.MULTILINE
    ):
        for spelling in filter(None, (letter, name)):
            yield " ".join([*command, spelling + "=" * bool(value)])


def fields(path, value):
    if isinstance(value, dict) and path.rpartition(".")[2] not in OPEN_OBJECTS:
        for key, inner in value.items():
            yield from fields(f"{path}.{key}", inner)
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        for inner in value:
            yield from fields(f"{path}[]", inner)
    else:
        yield path


def interface(tokay):
    found = set(flags(tokay))
    for report, *options in REPORTS:
        answer = json.loads(output(tokay, report, RECORDING, *options, "--json"))
        found.update(fields(f"{report} --json: ", answer))
    found.update(fields("doctor --json: ", json.loads(output(tokay, "doctor", "--json"))))
    return found


if __name__ == "__main__":
    built = HERE.parents[1] / "build" / "release" / "bin" / "tokay"
    sys.stdout.writelines(f"{line}\n" for line in sorted(interface(built)))
