"""A profile in the form that DHAT writes."""

import json


def dhat(**changes):
    return {
        "dhatFileVersion": 2,
        "mode": "heap",
        "bklt": True,
        "cmd": "/usr/bin/app --fast",
        "pid": 42,
        "pps": [
            {"tb": 1000, "tbk": 10, "gb": 600, "eb": 100, "mb": 700, "fs": [1, 2, 3]},
            {"tb": 50, "tbk": 2, "gb": 0, "eb": 25, "mb": 50, "fs": [1, 4, 5, 3]},
        ],
        "ftbl": [
            "[root]",
            "0x48417B4: malloc (in /usr/libexec/valgrind/vgpreload_dhat-amd64-linux.so)",
            "0x109191: parse(char const*) (a.cc:4)",
            "0x1091F1: main (src/main.rs:7:12)",
            "0x4A01000: ??? (in /usr/lib/libz.so.1)",
            "0x4A02000: inflate (in /usr/lib/libz.so.1)",
        ],
        **changes,
    }


def seeds():
    return [json.dumps(dhat()).encode(), json.dumps(dhat(mode="copy", bklt=False)).encode()]
