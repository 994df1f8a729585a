"""Profiles of the C test program with chosen samples, so that every cost is known exactly."""

import gzip
import json
import re

from binaries import build_id, run
from protocol_buffers import message

LOAD_ADDRESS = 0x7F0000000000


def instructions(path, function):
    """The (address, text) of each instruction, by objdump."""
    command = ["objdump", "-d", "--no-show-raw-insn", f"--disassemble={function}", path]
    rows = re.findall(r"^ *([0-9a-f]+):\t(.*)$", run(*command).stdout, re.MULTILINE)
    return [(int(address, 16), text) for address, text in rows]


def find(path, function, pattern):
    """The address of the function's first instruction that matches, and that of the next."""
    rows = instructions(path, function)
    row = next(row for row, (_, text) in enumerate(rows) if re.search(pattern, text))
    return rows[row][0], rows[row + 1][0]


def base_address(path):
    return int(re.search(r"LOAD +\w+ (\w+)", run("readelf", "-lW", path).stdout)[1], 16)


def write_gecko(out, path, stacks):
    """Writes raw addresses as Firefox does. A stack is return addresses, then the sampled one."""
    bias = LOAD_ADDRESS - base_address(path)
    addresses = sorted({address for stack in stacks for address in stack})
    rows, samples = {}, []
    for time, stack in enumerate(stacks):
        row = None
        for address in stack:
            row = rows.setdefault((row, addresses.index(address)), len(rows))
        samples.append([row, time])
    library = {"name": path.name, "path": str(path), "codeId": build_id(path), "offset": 0}
    thread = {
        "name": "main",
        "pid": 1,
        "tid": 1,
        "samples": {"schema": {"stack": 0, "time": 1}, "data": samples},
        "stackTable": {"schema": {"prefix": 0, "frame": 1}, "data": list(rows)},
        "frameTable": {"schema": {"location": 0}, "data": [[i] for i in range(len(addresses))]},
        "stringTable": [hex(address + bias) for address in addresses],
    }
    profile = {
        "meta": {"version": 27, "interval": 1, "startTime": 0},
        "libs": [{**library, "start": LOAD_ADDRESS, "end": LOAD_ADDRESS + 0x100000}],
        "threads": [thread],
    }
    out.write_text(json.dumps(profile))
    return out


def write_pprof(out, path, address):
    """One sample at a bare address, in the mapping that the loader would make of the code."""
    segment = re.search(r"LOAD +(\w+) (\w+) .* R E ", run("readelf", "-lW", path).stdout)
    offset, start = (int(number, 16) & ~0xFFF for number in segment.groups())
    bias = 0 if base_address(path) else LOAD_ADDRESS
    mapping = [(1, 1), (2, start + bias), (3, start + bias + 0x10000), (4, offset), (5, 3), (6, 4)]
    strings = ["", "samples", "count", str(path), build_id(path)]
    out.write_bytes(
        gzip.compress(
            message(
                (1, message((1, 1), (2, 2))),
                (2, message((1, 1), (2, 1))),
                (3, message(*mapping)),
                (4, message((1, 1), (2, 1), (3, address + bias))),
                *[(6, text.encode()) for text in strings],
            )
        )
    )
    return out


def write_descent(out, path):
    """Ten samples under main: six in the inlined loop at the bottom of a recursion, three in
    `descend` itself on its recursive call, and one in main."""
    _, from_main = find(path, "main", r"call.*<descend>")
    recursive_call, from_descend = find(path, "descend", r"call.*<descend>")
    in_loop, _ = find(path, "descend", "imul")
    recursion = [from_main, *[from_descend] * 5]
    stacks = [[*recursion, in_loop]] * 6 + [[*recursion, recursive_call]] * 3
    return write_gecko(out, path, [*stacks, [find(path, "main", "")[0]]])
