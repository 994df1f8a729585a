"""The exported page: it stands alone, and its WebAssembly answers as the server does."""

import json
from html.parser import HTMLParser

from client import ALL_ROWS, encode, make_recording, viewing

SPAN = {"start_ms": 0, "end_ms": 2500, "width": 500}


def requests_for(queries):
    yield "describe", {}
    yield "counters", {"counters": [0, 1], **SPAN}
    yield "marker", {"marker": 70}
    yield "marker", {"marker": 99999999}
    for query in queries:
        yield "tree", {"query": query, "steps": [("open-all", 0)], **ALL_ROWS}
        yield "tree", {"query": query, "wing": "callers", "func": 2, **ALL_ROWS}
        yield "heaviest", {"query": query, "node": 0}
        yield "flame", {"query": query, "width": 300, **ALL_ROWS}
        yield "functions", {"query": query, "sort": "total", **ALL_ROWS}
        yield "function", {"query": query, "func": 1}
        yield "node", {"query": query, "node": 2}
        yield "overview", {"query": query, "count": 5}
        yield "locate", {"query": query, "key": "0.1"}
        yield "command", {"query": query}
        yield "tracks", {"query": query, "tracks": [[0], [1, 2]], "node": 2, **SPAN}
        yield "moment", {"query": query, "threads": [0, 1], "time_ms": 700, "within_ms": 5}
        yield "stack_chart", {"query": query, **SPAN, "first": 0, "count": 40}
        yield "marker_chart", {"query": query, "search": "e", **SPAN, "first": 0, "count": 40}
        yield "explain", {"query": query}
        yield "marker_stats", {"query": query, **ALL_ROWS}
        yield "heat_map", {"query": query, "rows": 10, **SPAN}
        yield "track_totals", {"query": query, "tracks": [[0], [1, 2]]}
        yield "marker_table", {"query": query, "sort": "duration", **ALL_ROWS}


def assert_same_answers(tokay, ask_page, profile, queries, folder):
    tokay.run("export", profile.name, "--to=html", "-o", folder / "page.html", cwd=profile.parent)
    requests = [(endpoint, encode(fields)) for endpoint, fields in requests_for(queries)]
    with viewing(tokay, profile) as client:
        served = [client.post(*request) for request in requests]
    answers = ask_page(folder / "page.html", requests)
    for request, response, (status, answer) in zip(requests, served, answers, strict=True):
        expected = json.loads(response.body.replace(f"{profile.parent}/".encode(), b""))
        if request[0] == "describe":
            expected["profiles"][0]["format"] = "tokay"
        assert (status, answer) == (response.status, expected), request


def test_webassembly_answers_as_the_server_does(tokay, ask_page, recordings, raw, tmp_path):
    queries = [
        [],
        ["--invert", "--state=all", "--range=100:1.2s", "--threads=work*"],
        ["--focus=/^p.r/", "--search=LEX", "--collapse-cycles", "--outside=gc>20ms", "--by=pool"],
        ["--focus=no such function"],
    ]
    assert_same_answers(tokay, ask_page, recordings[0], queries, tmp_path)


def test_on_a_real_profile_too(tokay, ask_page, shared, tmp_path):
    profile = shared / "corpus" / "firefox-dashboard.gecko.json.gz"
    queries = [
        ["--hide-platform", "--search=GRÖßE"],
        ["--implementation=managed", "--invert", "--value=cpu"],
    ]
    assert_same_answers(tokay, ask_page, profile, queries, tmp_path)


def test_a_page_of_waits_opens_on_them_and_has_costs_by_line(
    tokay, ask_page, recordings, raw, tmp_path
):
    tokay.run("export", recordings[0], "--state=blocked", "-o", tmp_path / "page.html")
    source = encode({"func": 0, "query": ["--state=blocked"], **ALL_ROWS})
    (_, description), (_, listing) = ask_page(
        tmp_path / "page.html", [("describe", ""), ("source", source)]
    )
    assert description["query"] == [["state", "blocked"]]
    assert "tokay view" in listing["problem"]
    assert any(row["line"] and row["total"] for row in listing["rows"])


class Elements(HTMLParser):
    def __init__(self):
        super().__init__()
        self.found = []

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))


def test_v4_no_name_becomes_markup_and_nothing_is_fetched(tokay, ask_page, tmp_path):
    name = '</script><img src=x onerror="alert(1)">'
    profile = tmp_path / "<b>&'.folded"
    profile.write_bytes(f"main;{name} 3\nmain;bad".encode() + b"\xff 1\n")
    tokay.run("export", profile, "--to=html", "-o", tmp_path / "page.html")

    elements = Elements()
    elements.feed((tmp_path / "page.html").read_text())
    assert {tag for tag, _ in elements.found} == {"html", "meta", "title", "link", "div", "script"}
    links = [a[key] for _, a in elements.found for key in ("src", "href") if key in a]
    assert [link[:5] for link in links] == ["data:"] * 3

    ((_, tree),) = ask_page(tmp_path / "page.html", [("tree", "steps=open-all,0&first=0&count=9")])
    assert [row["name"] for row in tree["rows"]] == ["main", name, "bad\ufffd"]


def test_strip_private_leaves_no_host_home_or_marker_text(tokay, build, ask_page, tmp_path):
    recording, page = tmp_path / "own.tokay", tmp_path / "page.html"
    make_recording(build, recording, source="/home/a-user/app.c", host="a-host", user="a-user")
    requests = [
        ("describe", ""),
        ("function", "func=0"),
        ("marker_table", encode({"sort": "start", **ALL_ROWS})),
    ]
    for flags in ([], ["--strip-private"]):
        tokay.run("export", recording, *flags, "-o", page)
        answers = json.dumps(ask_page(page, requests))
        assert [word in answers for word in ("a-host", "a-user", "item 1")] == [not flags] * 3


def test_v1_a_stack_100000_deep(tokay, ask_page, tmp_path):
    (tmp_path / "deep.folded").write_text(";".join(f"f{i % 7}" for i in range(100_000)) + " 3\n")
    tokay.run("export", tmp_path / "deep.folded", "-o", tmp_path / "deep.html")
    last_rows = {"width": 1000, "first": 99_990, "count": 10}
    requests = [("flame", encode({"query": query, **last_rows})) for query in ([], ["--invert"])]
    for status, flame in ask_page(tmp_path / "deep.html", requests):
        assert (status, flame["row_count"], len(flame["boxes"])) == (200, 100_000, 10)
