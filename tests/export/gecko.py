"""Writes small Gecko profiles, which can hold all that an export may have to carry."""


def table(columns, rows):
    return {"schema": {name: i for i, name in enumerate(columns.split())}, "data": rows}


def thread(name, stacks, markers=(), tid=1, interval=1):
    """Each stack is a list of locations, outermost first. The location "idle" is in that state."""
    strings, frames, rows, samples = {}, {}, {}, []
    for i, stack in enumerate(stacks):
        row = None
        for location in stack:
            frame = frames.setdefault(strings.setdefault(location, len(strings)), len(frames))
            row = rows.setdefault((row, frame), len(rows))
        samples.append([row, i * interval])
    idle = strings.get("idle")
    marker_rows = [[strings.setdefault(m, len(strings)), 0, 1, 1, 0, data] for m, data in markers]
    return {
        "name": name,
        "pid": 100,
        "tid": tid,
        "processType": "default",
        "registerTime": 0,
        "stringTable": list(strings),
        "frameTable": table("location category", [[s, int(s == idle)] for s in frames]),
        "stackTable": table("prefix frame", [list(row) for row in rows]),
        "samples": table("stack time", samples),
        "markers": table("name startTime endTime phase category data", marker_rows),
    }


def profile(*threads, interval=1):
    categories = [{"name": "Other", "color": "grey"}, {"name": "Idle", "color": "transparent"}]
    meta = {"version": 27, "interval": interval, "startTime": 1.7e12, "categories": categories}
    return {"meta": meta, "libs": [], "processes": [], "threads": list(threads)}


def of_stacks(*stacks):
    return profile(thread("main", stacks))


# Names that must stay text in every format.
HOSTILE = ["</script><script>alert(1)</script>", "]]>&amp;", "f<T>(\"a\", 'b')", "\x1b[2J\n;x 1"]
