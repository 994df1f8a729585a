"""The timeline, worked out the slow and obvious way from a recording's raw rows."""

from itertools import pairwise


def laid_out(thread):
    """A thread's samples, each with its `end` and its `stack`, outermost first."""
    samples = thread["samples"]
    for sample, following in zip(samples, [*samples[1:], None], strict=False):
        length = sample["duration"] or sample["weight"]
        if following and not sample["duration"]:
            gap = following["start"] - sample["start"]
            length = gap if length / 2 < gap < length * 2 else length
        stack = tuple(reversed(sample["inside_out"]))
        yield {**sample, "end": sample["start"] + length, "stack": stack}


def columns(span):
    step = (span["end_ms"] - span["start_ms"]) / span["width"]
    return [
        (span["start_ms"] + i * step, span["start_ms"] + (i + 1) * step)
        for i in range(span["width"])
    ]


def loads(samples, span):
    """For each column, the share of it that the samples fill."""
    return [
        sum(
            s["weight"] * (min(end, s["end"]) - max(start, s["start"])) / (s["end"] - s["start"])
            for s in samples
            if s["start"] < end and s["end"] > start
        )
        / (end - start)
        for start, end in columns(span)
    ]


def markers(raw):
    """All markers, in the order of their ids."""
    rows = [(i, m) for i, thread in enumerate(raw["threads"]) for m in thread["markers"]]
    return [{**m, "thread": thread, "id": i} for i, (thread, m) in enumerate(rows)]


def touches(marker, start, end):
    return marker["start"] < end and (marker["start"] >= start or marker.get("end", 0) > start)


def counter_at(points, time):
    """A running total, between its readings."""
    for (start, low), (end, high) in pairwise(points):
        if start <= time <= end:
            return low + (high - low) * (time - start) / (end - start)
    raise ValueError(time)
