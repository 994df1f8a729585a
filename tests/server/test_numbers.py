"""The trees, lists and sidebar have the command line's numbers, and behave as the page needs."""

import json
import shlex
from collections import Counter
from itertools import pairwise

import pytest
from pytest import approx

import model
from client import ALL_ROWS, ROOT_NODE, viewing

QUERIES = [
    [],
    ["--invert"],
    ["--threads=worker", "--state=all", "--range=200:900.5"],
    ["--focus=parse", "--search=lex", "--invert"],
    ["--merge=main", "--collapse-cycles", "--by=thread", "--state=blocked,idle"],
    ["--during=request", "--by=state", "--state=all", "--invert"],
    ["--search=no such thing"],
]
queries = pytest.mark.parametrize("query", QUERIES, ids=" ".join)


def costs(rows):
    return [(r["depth"], r["name"], approx(r["total"]), approx(r["self"])) for r in rows]


def node_at(server, *path, **view):
    return next(row for row in server.whole_tree(**view)["rows"] if row["path"] == path)


def test_the_description(tokay, server, recordings):
    profile = server.ask("describe")["profiles"][0]
    info = tokay.json("info", recordings[0])
    for field in ("format", "duration_ms", "interval_ms", "complete", "warnings"):
        assert profile[field] == info[field]
    expected = tokay.json("threads", recordings[0])["threads"]
    for thread, row in zip(profile["threads"], expected, strict=True):
        assert (thread["name"], thread["tid"]) == (row["name"], row["tid"])
        assert thread["state_ms"] == {s: approx(row[f"{s}_ms"]) for s in thread["state_ms"]}
    assert profile["pools"] == [{"name": "worker", "process": 0, "threads": [1, 2]}]
    assert [thread["quiet"] for thread in profile["threads"]] == [False] * 4 + [True]


def test_the_options_are_the_first_state(tokay, recordings, raw):
    flags = ["--threads", "work", "--range", "1.5s:", "--state=all", "--focus=lex", "--invert"]
    with viewing(tokay, recordings[0], *flags) as client:
        description = client.ask("describe")
    assert description["threads"] == [[1, 2]]
    assert dict(description["query"]) == {
        "threads": "work",
        "range": "1500:",
        "state": "running,ready,blocked,idle",
        "focus": "lex",
        "invert": "",
    }


@queries
def test_the_tree_is_what_its_command_prints(tokay, server, query):
    tree = server.whole_tree(query=query)
    words = shlex.split(server.ask("command", query=query)["command"])
    assert words[:2] == ["tokay", "tree"]
    expected = tokay.json(*words[1:])
    assert (tree["total"], tree["unit"]) == (approx(expected["total"]), expected["unit"])
    assert costs(tree["rows"]) == costs(expected["nodes"])


@queries
def test_the_function_list(tokay, server, recordings, query):
    expected = tokay.json("top", recordings[0], *query)["functions"]
    for sort in ("self", "total", "name"):
        rows = server.ask("functions", query=query, sort=sort, **ALL_ROWS)["rows"]
        assert {r["name"]: (r["total"], r["self"]) for r in rows} == {
            r["name"]: approx((r["total"], r["self"])) for r in expected
        }
        assert [r[sort] for r in rows] == sorted((r[sort] for r in rows), reverse=sort != "name")


@queries
def test_the_flame_graph_has_the_nodes_that_are_wide_enough(server, query):
    tree = server.whole_tree(query=query)
    flame = server.ask("flame", query=query, width=200, **ALL_ROWS)
    wide = {r["node"]: r for r in tree["rows"] if r["total"] * 200 >= tree["total"]}
    boxes = {box["node"]: box for box in flame["boxes"]}
    assert boxes.keys() == wide.keys()
    for node, box in boxes.items():
        assert flame["frames"][box["frame"]]["name"] == wide[node]["name"]
        assert box["end"] - box["start"] == approx(wide[node]["total"] / tree["total"], abs=2e-6)
        parent = boxes.get(box["parent"], {"start": 0, "end": 1})
        assert parent["start"] <= box["start"] < box["end"] <= parent["end"] + 1e-6
    for left, right in pairwise(flame["boxes"]):
        if left["parent"] == right["parent"]:
            assert wide[left["node"]]["name"] < wide[right["node"]]["name"]
            assert left["end"] == right["start"]


def test_a_zoomed_flame_graph(server):
    zoom = next(r for r in server.whole_tree()["rows"] if r["depth"] == 2 and r["open"])
    boxes = server.ask("flame", width=8000, node=zoom["node"], first=1, count=3)["boxes"]
    assert [(b["depth"], b["start"], b["end"]) for b in boxes[:2]] == [(1, 0, 1), (2, 0, 1)]
    assert {b["parent"] for b in boxes[2:]} == {zoom["node"]}
    assert boxes[-1]["end"] == approx(1 - zoom["self"] / zoom["total"], abs=1e-5)


def test_steps_open_and_close_rows_in_order(server):
    rows = server.whole_tree()["rows"]
    deep = max(rows, key=lambda row: row["depth"])
    middle = next(r for r in rows if r["path"] == deep["path"][:2])

    def shown(*steps):
        tree = server.ask("tree", steps=list(steps), find=deep["node"], **ALL_ROWS)
        nodes = [row["node"] for row in tree["rows"]]
        assert tree["found"] == (nodes.index(deep["node"]) if deep["node"] in nodes else None)
        return nodes

    def under(is_open):
        return [
            r["node"] for r in rows if all(is_open(r["path"][:n]) for n in range(1, r["depth"] + 1))
        ]

    everything, close = ("open-all", ROOT_NODE), ("close", middle["node"])
    assert shown() == under(lambda path: False)
    assert shown(("reveal", deep["node"])) == under(lambda path: path == deep["path"][: len(path)])
    assert shown(everything, close) == under(lambda path: path != middle["path"])
    assert shown(close, everything) == under(lambda path: True)
    assert shown(everything, close, ("reveal", deep["node"])) == under(lambda path: True)
    assert shown(
        ("open", rows[0]["node"]), ("open-all", middle["node"]), ("open", 99999999)
    ) == under(lambda path: len(path) == 1 or path[:2] == middle["path"])


def test_the_heaviest_path(server):
    rows = server.whole_tree()["rows"]
    end = next(a for a, b in pairwise(rows) if a["open"] is None or a["self"] > b["total"])
    assert server.ask("heaviest", node=ROOT_NODE) == {"node": end["node"]}
    assert server.ask("heaviest", node=ROOT_NODE, levels=2)["node"] == rows[1]["node"]

    tree = server.ask("tree", query=["--search=main, LEX"], levels=1, **ALL_ROWS)
    assert tree["match"] == [row["name"] for row in tree["rows"]].index("lex") > 0
    opened = server.ask("tree", levels=3, **ALL_ROWS)["rows"]
    assert [row["node"] for row in opened if row["open"]] == [row["node"] for row in rows[:2]]


def test_the_overview_shares_out_the_self_cost(tokay, server, recordings):
    expected = Counter()
    for row in server.whole_tree(query=["--threads=worker"])["rows"]:
        expected[row["category"]] += row["self"]
    overview = server.ask("overview", query=["--threads=worker", "--invert"], count=3)
    assert [(c["category"], c["total"]) for c in overview["categories"]] == expected.most_common()
    top = tokay.json("top", recordings[0], "--threads=worker", "--limit=3")["functions"]
    assert [(f["name"], f["self"]) for f in overview["hottest"]] == [
        (f["name"], f["self"]) for f in top
    ]


def test_a_node_outlives_its_query_and_its_key_the_server(tokay, server, recordings):
    row = next(r for r in server.whole_tree()["rows"] if r["depth"] == 2)
    assert node_at(server, *row["path"], query=["--range=0:900"])["node"] == row["node"]
    assert server.ask("node", node=row["node"], query=["--drop=main"]) is None
    key = server.ask("node", node=row["node"])["key"]
    with viewing(tokay, recordings[0]) as other:
        assert other.ask("locate", key=key)["node"] == node_at(other, *row["path"])["node"]
        assert other.ask("locate", key=key, query=["--drop=main"])["node"] is None


@pytest.mark.parametrize("invert", [False, True])
def test_the_sidebar(tokay, server, recordings, raw, invert):
    query = ["--threads=worker", *["--invert"] * invert]
    samples = [s for thread in raw["threads"][1:3] for s in model.laid_out(thread)]
    whole = tokay.json("top", recordings[0])
    here = {row["name"]: row for row in tokay.json("top", recordings[0], *query)["functions"]}
    for row in server.whole_tree(query=query)["rows"][:25]:
        node = server.ask("node", node=row["node"], query=query)
        states, total, own = Counter(), Counter(), Counter()
        for s in samples:
            if s["stack"][:: -1 if invert else 1][: len(row["path"])] == row["path"]:
                states[s["state"]] += s["weight"]
                total[s["category"]] += s["state"] == "running"
                is_self = row["depth"] == 0 if invert else s["stack"] == row["path"]
                own[s["category"]] += s["state"] == "running" and is_self
        assert node["state_ms"] == {state: approx(states[state]) for state in node["state_ms"]}
        assert {c["category"]: (c["total"], c["self"]) for c in node["categories"]} == {
            category: (count, own[category]) for category, count in total.items() if count
        }

        function = node["function"]
        overall = next(f for f in whole["functions"] if f["name"] == row["name"])
        for cost in ("total", "self"):
            assert (function[cost], function["whole"][cost]) == (
                here[row["name"]][cost],
                overall[cost],
            )
        assert function["whole"]["of"] == whole["total"]

        focus = f"--focus-{'inverted' if invert else 'subtree'}={node['path']}"
        assert server.whole_tree(query=[*query, focus])["total"] == row["total"]
        focus = f"--focus={function['selector']}"
        assert server.whole_tree(query=[*query, focus])["total"] == function["total"]


def test_the_butterfly(server):
    rows = server.ask("functions", sort="name", **ALL_ROWS)["rows"]
    lex = next(row for row in rows if row["name"] == "lex")
    for wing, flags in [
        ("callees", ["--focus=lex"]),
        ("callers", ["--focus-callers=lex", "--invert"]),
    ]:
        tree = server.whole_tree(wing=wing, func=lex["func"], query=["--invert"])
        assert tree["total"] == server.whole_tree()["total"]
        assert tree["rows"][0]["total"] == lex["total"]
        assert costs(tree["rows"]) == costs(server.whole_tree(query=flags)["rows"])


@pytest.mark.parametrize("absolute", [False, True])
def test_the_difference(tokay, server, recordings, absolute):
    view = {"before": [], "query": [], "absolute": absolute}
    rows = server.ask("functions", sort="self", **view, **ALL_ROWS)["rows"]
    expected = tokay.json("diff", *recordings, *["--absolute"] * absolute)["functions"]
    assert {
        r["name"]: (r["change"]["before_self"], r["self"], r["change"]["significant"]) for r in rows
    } == {r["name"]: (r["before"], r["after"], r["significant"]) for r in expected}
    assert any(row["significant"] for row in expected)
    words = shlex.split(server.ask("command", **view)["command"])
    assert costs(server.whole_tree(**view)["rows"]) and tokay.run(*words[1:]).stdout

    later = server.ask("function", func=rows[0]["func"], **view)["later"]
    assert server.ask("function", func=later, file=1)["name"] == rows[0]["name"]


def test_each_side_of_a_difference_has_its_own_query(server):
    view = {"before": ["--threads=io"], "query": ["--threads=worker"]}
    tree = server.whole_tree(**view)
    before = server.whole_tree(query=view["before"])
    after = server.whole_tree(query=view["query"], file=1)
    old, new = ({r["path"]: r["total"] for r in side["rows"]} for side in (before, after))
    assert (tree["before_total"], tree["total"]) == (before["total"], after["total"])
    assert {row["path"] for row in tree["rows"]} == old.keys() | new.keys()

    boxes = {b["node"]: b for b in server.ask("flame", width=8000, **view, **ALL_ROWS)["boxes"]}
    for row in tree["rows"]:
        shares = old.get(row["path"], 0) / before["total"], new.get(row["path"], 0) / after["total"]
        assert row["change"]["total"] == approx(100 * (shares[1] - shares[0]))
        box = boxes[row["node"]]
        assert box["end"] - box["start"] == approx(sum(shares) / 2, abs=2e-6)


def test_v1_a_stack_100000_deep(tokay, tmp_path):
    depth = 100_000
    nodes = [
        {
            "id": i,
            "callFrame": {"functionName": f"f{i % 7}", "url": ""},
            "children": [i + 1][: depth - i],
        }
        for i in range(1, depth + 1)
    ]
    profile = {"nodes": nodes, "startTime": 0, "endTime": 3000, "samples": [depth, 9, depth]}
    (tmp_path / "deep.cpuprofile").write_text(
        json.dumps({**profile, "timeDeltas": [0, 1000, 1000]})
    )
    span = {"start_ms": 0, "end_ms": 3, "width": 1000}
    with viewing(tokay, tmp_path / "deep.cpuprofile") as client:
        for query in ([], ["--invert"]):
            leaf = client.ask("heaviest", node=ROOT_NODE, query=query)["node"]
            page = {"first": depth - 10, "count": 10, "query": query}
            tree = client.ask("tree", steps=[("reveal", leaf)], find=leaf, **page)
            assert tree["found"] == tree["rows"][-1]["depth"] == depth - 1
            flame = client.ask("flame", width=1000, **page)
            assert (flame["row_count"], len(flame["boxes"])) == (depth, 10)
            node = client.ask("node", node=leaf, query=query)
            assert client.ask("locate", key=node["key"], query=query)["node"] == leaf
            moment = client.ask("moment", threads=[0], time_ms=0.5, within_ms=0, query=query)
            assert (moment["node"], moment["stack"]["depth"]) == (leaf, depth)
            assert client.ask("tracks", tracks=[[0]], node=leaf, query=query, **span)["tracks"][0][
                "selected"
            ]
        chart = client.ask("stack_chart", first=depth - 4, count=10, **span)
        assert (chart["row_count"], len(chart["boxes"])) == (depth + 1, 10)


def test_a_real_profile(tokay, shared):
    path = shared / "corpus" / "firefox-dashboard.gecko.json.gz"
    query = ["--threads=GeckoMain", "--implementation=managed", "--range=2s:4s"]
    markers = tokay.json("markers", path, *query[::2])["markers"]
    with viewing(tokay, path) as client:
        assert costs(client.whole_tree(query=query)["rows"]) == costs(
            tokay.json("tree", path, *query)["nodes"]
        )
        table = client.ask("marker_table", query=query, sort="start", **ALL_ROWS)
    assert table["row_count"] == len(markers)
    assert [row["start_ms"] for row in table["rows"]] == sorted(m["start_ms"] for m in markers)[
        :2000
    ]
