"""Writes JSLB files, the binary container of samply and the Firefox Profiler."""

import json
import struct

from examples import processed

NUMBER_TYPES = "bBhHiIfdqQ"
JSON_TYPE = 10


class Slab:
    """A value that goes in a slab of its own: as numbers, if `code` is struct's for them."""

    def __init__(self, value, code=None):
        self.value, self.code = value, code


def container(slabs, root=0):
    """`slabs` are pairs of a type and bytes."""
    table, data = b"", b""
    start = 20 + 12 * len(slabs)
    for kind, content in slabs:
        data += bytes(-(start + len(data)) % 8)
        table += struct.pack("<III", kind, start + len(data), len(content))
        data += content
    return b"\xdc\xdfJSLB\1\0" + struct.pack("<III", 1, len(slabs), root) + table + data


def jslb(value, root_first=False, **style):
    slabs = [None] if root_first else []

    def place(slab):
        if slab.code:
            content = struct.pack(f"<{len(slab.value)}{slab.code}", *slab.value)
            slabs.append((NUMBER_TYPES.index(slab.code), content))
        else:
            slabs.append(text(slab.value))
        return {"$s": len(slabs) - 1}

    def text(inner):
        return JSON_TYPE, json.dumps(inner, default=place, **style).encode()

    root = text(value)
    if root_first:
        return container([root, *slabs[1:]])
    return container([*slabs, root], root=len(slabs))


def in_slabs(version=70, code="i"):
    """examples.processed(), with its columns and its larger tables in slabs."""
    profile = processed(version)
    shared, [thread] = profile["shared"], profile["threads"]
    for table, column, own_code in [
        (shared["stackTable"], "frame", code),
        (shared["stackTable"], "prefixOffset", code),
        (shared["frameTable"], "func", code),
        (shared["frameTable"], "address", "i"),
        (shared["frameTable"], "lib", "i"),
        (thread["samples"], "timeDeltas", "d"),
        (thread["markers"], "endTime", "d"),
        (profile["counters"][0]["samples"], "time", "d"),
    ]:
        table[column] = Slab(table[column], own_code)
    for name in ["frameTable", "stringArray"]:
        shared[name] = Slab(shared[name])
    profile["threads"] = Slab(profile["threads"])
    return profile


def seeds():
    return [jslb(in_slabs(), separators=(",", ":")), jslb(in_slabs(75, "B"), root_first=True)]
