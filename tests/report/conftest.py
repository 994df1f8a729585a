"""Small profiles for the tests of reports."""

import json

import pytest

MARKER_COLUMNS = ["name", "startTime", "endTime", "phase", "category", "data"]


def table(columns, rows):
    return {"schema": {name: i for i, name in enumerate(columns)}, "data": rows}


def gecko_thread(tid, name, stacks, markers=()):
    """Sample N is at N ms. A marker is (name, start, end or None, text)."""
    strings, rows = {}, {}

    def string(text):
        return strings.setdefault(text, len(strings))

    def stack(names):
        row = None
        for each in names:
            row = rows.setdefault((row, string(each)), len(rows))
        return row

    samples = [[stack(names), time] for time, names in enumerate(stacks)]
    frames = [[i] for i in range(len(strings))]
    events = [
        [string(kind), start, end, int(end is not None), 0, {"type": "Text", "name": text}]
        for kind, start, end, text in markers
    ]
    return {
        "name": name,
        "pid": 1,
        "tid": tid,
        "samples": table(["stack", "time"], samples),
        "stackTable": table(["prefix", "frame"], list(rows)),
        "frameTable": table(["location"], frames),
        "markers": table(MARKER_COLUMNS, events),
        "stringTable": list(strings),
    }


@pytest.fixture
def gecko(tmp_path):
    """Writes a profile with a thread for each (name, stacks, markers)."""

    def write(*threads):
        categories = [{"name": "Other", "color": "grey", "subcategories": ["Other"]}]
        profile = {
            "meta": {"version": 27, "interval": 1, "startTime": 0, "categories": categories},
            "threads": [gecko_thread(i + 1, *thread) for i, thread in enumerate(threads)],
        }
        path = tmp_path / "gecko.json"
        path.write_text(json.dumps(profile, ensure_ascii=False), errors="surrogateescape")
        return path

    return write


@pytest.fixture
def folded(tmp_path):
    def write(text, name="profile.folded"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.fixture(autouse=True)
def no_rules_of_the_user(monkeypatch):
    monkeypatch.setenv("TOKAY_CATEGORIES", "")
