"""Checks that a file which is cut short opens as incomplete, or says where it ends."""

import json
import re


def assert_cuts_are_told(opened, content, sizes, *flags):
    """Returns how many of the cuts opened. None may count more than the whole file does."""
    whole = opened.report("top", content, *flags)["total"]
    count = 0
    for size in sizes:
        done = opened.tokay.run("top", opened.write(content[:size]), "--json", *flags, status=None)
        if done.returncode:
            assert done.returncode == 1, size
            assert re.search(r": (byte|line) \d+: ", done.stderr), (size, done.stderr)
            continue
        report = json.loads(done.stdout)
        assert not report["complete"], size
        assert report["total"] <= whole * (1 + 1e-9), size
        count += 1
    return count
