"""For random queries, every figure that the page gets is the one that the command line prints.

TOKAY_SEED chooses other queries, and TOKAY_ROUNDS multiplies their number.
"""

import os
import random
import shlex
from collections import Counter, defaultdict
from functools import cache

import pytest
from pytest import approx

from client import viewing

SEED = int(os.environ.get("TOKAY_SEED", "1"))
ROUNDS = int(os.environ.get("TOKAY_ROUNDS", "1"))
STATES = ("running", "ready", "blocked", "idle")
FIRST_ROWS = {"first": 0, "count": 300}
CORPUS = [
    "chromium-dashboard-worker.trace.json.gz",
    "firefox-dashboard.gecko.json.gz",
    "go-codec-allocs.pb.gz",
    "jdk17-ledger.jfr",
    "node-orders.cpuprofile",
    "perf-raysort.perf.txt.gz",
    "pyspy-encode.folded",
    "samply-raysort-symbolicated.processed.json.gz",
]


def close(expected):
    return approx(expected, rel=1e-7, abs=1e-6)


class Sides:
    """One file, as the page and the command line see it."""

    def __init__(self, tokay, client, path):
        self.tokay, self.client, self.ask, self.path = tokay, client, client.ask, path
        self.rng = random.Random(f"{SEED} {path.name}")
        self.profile = self.ask("describe")["profiles"][0]
        self.categories = [category["name"] for category in self.profile["categories"]]
        self.report = cache(lambda name, *flags: tokay.json(name, path, *flags))

    def all_rows(self, endpoint, **request):
        answer = self.ask(endpoint, first=0, count=2000, **request)
        while len(answer["rows"]) < answer["row_count"]:
            page = self.ask(endpoint, first=len(answer["rows"]), count=2000, **request)
            answer["rows"] += page["rows"]
        return answer

    def random_range(self):
        start, end = sorted(self.rng.uniform(0, self.profile["duration_ms"]) for _ in "ab")
        return f"--range={start / 2:.3f}:{end:.3f}"

    def random_filters(self):
        rng, profile, query = self.rng, self.profile, []
        if rng.random() < 0.4:
            indexes = range(len(profile["threads"]))
            chosen = rng.sample(indexes, (len(indexes) + 1) // 2)
            query.append("--threads=" + ",".join(f"index:{i}" for i in chosen))
        if rng.random() < 0.4:
            query.append(f"--state={rng.choice(['all', 'running,ready', 'running,blocked,idle'])}")
        if rng.random() < 0.5 and not profile["timeless"]:
            query.append(self.random_range())
        if rng.random() < 0.3:
            query.append(f"--value={rng.choice(profile['values'])['name']}")
        names = [
            row for row in self.ask("marker_stats", first=0, count=3)["rows"] if row["buckets"]
        ]
        if names and rng.random() < 0.4:
            bucket = rng.choice(rng.choice(names)["buckets"])
            test = bucket[rng.choice(["only", "slow", "fast"])]
            query.append(f"--{rng.choice(['during', 'outside'])}={test}")
        return query

    def random_query(self):
        rng, query = self.rng, self.random_filters()
        for _ in range(rng.randrange(4)):
            rows = self.ask("functions", query=query, sort="total", first=0, count=15)["rows"]
            if not rows:
                break
            function = self.ask("function", query=query, func=rng.choice(rows)["func"])
            on_function = ["focus", "focus-callers", "merge", "collapse", "collapse-recursion"]
            options = [f"--{name}={function['selector']}" for name in on_function]
            options += ["--hide-platform", "--collapse-cycles", "--no-inline"]
            options.append(f"--search={function['name'][:4]}")
            if function["library_selector"]:
                options.append(f"--collapse-library={function['library_selector']}")
            query.append(rng.choice(options))
        if rng.random() < 0.3:
            groups = ["thread", "pool", "process", "state", "executable", "library", "package"]
            query.append(f"--by={rng.choice(groups)}")
        return query + ["--invert"] * (rng.random() < 0.3)

    def of_page(self, row):
        category = self.categories[row["category"]]
        return row["name"], row["library"], category, row["inlined"], row["total"], row["self"]

    @staticmethod
    def of_report(row):
        figures = close(row["total"]), close(row["self"])
        return row["name"], row["library"], row["category"], row.get("inlined", False), *figures

    def check_description(self):
        info = self.report("info")
        for field in ("samples", "duration_ms", "interval_ms", "complete", "quality", "warnings"):
            assert self.profile[field] == info[field], field
        real = [thread for thread in self.profile["threads"] if not thread["placeholder"]]
        assert self.profile["thread_count"] == len(real)
        assert self.profile["markers"] == info["marker_count"]
        assert self.profile["rate_hz"] == close(info["rate_hz"] or 0)
        rows = sorted(self.report("threads")["threads"], key=lambda row: row["index"])
        assert [thread["state_ms"] for thread in self.profile["threads"]] == [
            close({state: row[f"{state}_ms"] for state in STATES}) for row in rows
        ]

    @staticmethod
    def check_totals(totals, report):
        assert (totals["total"], totals["unit"]) == (close(report["total"]), report["unit"])
        assert totals["samples"] == report["samples"]
        assert totals["left_out_ms"] == close(
            {state: report["left_out"].get(state, 0) * totals["ms_per_unit"] for state in STATES}
        )

    def check_tree(self, query):
        words = self.client.command(query=query)
        expected = self.tokay.json(*words[1:], "--depth=40")
        nodes = expected["nodes"][:3000]
        tree = self.ask("tree", query=query, steps=[("open-all", 0)], first=0, count=2000)
        rows = [row for row in tree["rows"] if row["depth"] < 40]
        self.check_totals(tree, expected)
        assert [(r["depth"], self.of_page(r)) for r in rows] == [
            (node["depth"], self.of_report(node)) for node in nodes[: len(rows)]
        ]
        assert bool(rows) == bool(nodes)

        by_node = {row["node"]: row for row in rows}
        flame = self.ask("flame", query=query, width=100, **FIRST_ROWS)
        self.check_totals(flame, expected)
        for box in (box for box in flame["boxes"] if box["node"] in by_node):
            shown = {**flame["frames"][box["frame"]], **box}
            assert self.of_page(shown) == self.of_page(by_node[box["node"]])
        if rows:
            self.check_node(query, self.rng.choice(rows))

    def check_node(self, query, row):
        node = self.ask("node", query=query, node=row["node"])
        for cost in ("total", "self"):
            assert node[cost] == row[cost]
            assert sum(category[cost] for category in node["categories"]) == close(row[cost])
        # A search comes after the transforms, and a path has no group, so neither gives this node.
        if any(flag.startswith(("--by", "--search")) for flag in query):
            return
        focus = f"--focus-{'inverted' if '--invert' in query else 'subtree'}={node['path']}"
        threads = self.report("threads", *query, focus)
        assert threads["total"] == close(row["total"])
        if self.ask("overview", query=query, count=0)["ms_per_unit"]:
            assert node["state_ms"] == close(
                {state: sum(t[f"{state}_ms"] for t in threads["threads"]) for state in STATES}
            )

    def check_functions(self, query):
        expected = self.report("top", *query)
        answer = self.all_rows("functions", query=query, sort="self")
        self.check_totals(answer, expected)
        assert [self.of_page(row) for row in answer["rows"]] == [
            self.of_report(row) for row in expected["functions"]
        ]

        overview = self.ask("overview", query=query, count=5)
        self.check_totals(overview, expected)
        hottest = [row for row in expected["functions"][:5] if row["self"]]
        assert [(r["self"]) for r in overview["hottest"]] == close([r["self"] for r in hottest])
        listed = {row["func"]: row for row in answer["rows"]}
        for row in overview["hottest"]:
            assert row["category"] == listed[row["func"]]["category"]
        assert sum(c["total"] for c in overview["categories"]) == close(expected["total"])

        for row in self.rng.sample(answer["rows"], min(4, len(listed))) + answer["rows"][:1]:
            detail = self.ask("function", query=query, func=row["func"])
            assert self.of_page(detail) == self.of_report(
                {**row, "category": self.categories[row["category"]]}
            )
        if listed:
            self.check_whole(query, detail)
            if not detail["group"]:
                self.check_butterfly(query, detail)

    def check_whole(self, query, detail):
        """It is the function's row under the one option that makes it up, if any does."""
        kept = [flag for flag in query if flag.startswith(("--state", "--value"))]
        makers = [flag for flag in query if flag.startswith(("--hide", "--collapse-lib", "--by"))]
        for maker in [[], *([flag] for flag in makers)]:
            whole = self.report("top", *kept, *maker)
            rows = [row for row in whole["functions"] if row["name"] == detail["name"]]
            costs = [close((row["total"], row["self"])) for row in rows]
            if (detail["whole"]["total"], detail["whole"]["self"]) in costs:
                assert detail["whole"]["of"] == close(whole["total"])
                return
        # What is left is a focus that has joined several functions of one name.
        joined = self.report("top", *kept, f"--focus={detail['name']}")
        assert detail["whole"]["total"] == close(joined["total"])

    def check_butterfly(self, query, detail):
        view = {"query": query, "func": detail["func"]}
        words = self.client.command(wing="callers", **view)
        expected = self.tokay.json(*words[1:])
        for wing in ("callers", "callees"):
            tree = self.ask("tree", wing=wing, steps=[("open-all", 0)], **view, **FIRST_ROWS)
            self.check_totals(tree, self.report("top", *query))
            assert tree["total"] == close(expected["whole"])
            assert [self.of_page(row) for row in tree["rows"]] == [
                self.of_report(node) for node in expected[wing][: FIRST_ROWS["count"]]
            ]

    def check_tracks(self, query):
        rows = self.report("threads", *query)["threads"][:500]
        answer = self.ask("track_totals", query=query, tracks=[[row["index"]] for row in rows])
        assert answer["state_ms"] == [
            close({state: row[f"{state}_ms"] for state in STATES}) for row in rows
        ]
        for flag in (flag for flag in query if flag.startswith("--threads=")):
            matched = self.ask("match_threads", filter=flag.partition("=")[2])["threads"]
            assert matched[:500] == sorted(row["index"] for row in rows)

    def check_heat_map(self, query):
        span = {"start_ms": 0, "end_ms": self.profile["duration_ms"] + 1}
        heat = self.ask("heat_map", query=query, width=100, rows=10, **span)
        cells, length = heat["cells"], heat["column_ms"] / heat["rows"]
        assert (len(cells), max(0, *cells)) == (heat["columns"] * heat["rows"], heat["max"])
        first = cells.index(heat["max"])
        end = self.rng.randint(first + 1, len(cells))
        flags = [flag for flag in query if not flag.startswith("--range")]
        report = self.report("top", *flags, f"--range={first * length:.6f}:{end * length:.6f}")
        assert sum(cells[first:end]) == close(report["total"])

    def check_markers(self, query):
        flags = [flag for flag in query if not flag.startswith("--search")]
        expected = self.report("markers", *flags, "--histogram")
        stats = self.all_rows("marker_stats", query=query)
        for row in stats["rows"]:
            row["category"] = self.categories[row["category"]]
            del row["jank"]
            assert sum(bucket["count"] for bucket in row["buckets"]) == row["intervals"]
        assert stats["rows"] == expected["stats"]
        span = {"start_ms": 0, "end_ms": 1, "width": 1, "first": 0, "count": 0}
        assert self.ask("marker_chart", query=query, **span)["marker_count"] == expected["count"]
        if not stats["rows"]:
            return

        chosen, sort = self.rng.choice(stats["rows"]), self.rng.choice(["start", "duration"])
        table = self.ask("marker_table", query=query, name=chosen["name"], sort=sort, **FIRST_ROWS)
        quoted = chosen["name"].replace("\\", "\\\\").replace('"', '\\"')
        listed = self.report("markers", *flags, f'--search=name:"{quoted}"', f"--sort={sort}")
        assert table["row_count"] == listed["count"] == chosen["count"]
        fields = ("name", "thread", "start_ms", "end_ms", "text")
        assert [[row[field] for field in fields] for row in table["rows"]] == [
            close([row[field] for field in fields])
            for row in listed["markers"][: FIRST_ROWS["count"]]
        ]

    def check_findings(self, query):
        flags = [
            f for f in query if f.startswith(("--threads", "--range", "--during", "--outside"))
        ]
        expected = self.report("explain", *flags)["findings"]
        fields = ("kind", "title", "text", "command", "report")
        assert [
            [row[field] for field in fields] for row in self.ask("explain", query=flags)["findings"]
        ] == [[row[field] for field in fields] for row in expected]

    def check_difference(self, query):
        shared = [flag for flag in query if flag.startswith(("--value", "--hide", "--invert"))]
        before = [flag for flag in self.random_filters() if not flag.startswith("--value")]
        view = {"query": query, "before": before + shared, "absolute": self.rng.random() < 0.5}
        words = self.client.command(**view)
        expected = self.tokay.json(*words[1:], "--depth=1")
        answer = self.all_rows("functions", sort="self", **view)
        self.check_totals(answer, expected["after"])
        earlier = {name: answer.get(f"before_{name}", answer[name]) for name in answer}
        self.check_totals(earlier, expected["before"])

        def by_name(rows):
            sums = defaultdict(Counter)
            for name, figures in rows:
                sums[name].update(figures)
            return sums

        keys = ("before", "after", "significant")
        page = by_name(
            (
                r["name"],
                dict(
                    zip(
                        keys,
                        (r["change"]["before_self"], r["self"], r["change"]["significant"]),
                        strict=True,
                    )
                ),
            )
            for r in answer["rows"]
        )
        report = by_name((r["name"], {key: r[key] for key in keys}) for r in expected["functions"])
        assert page == {name: close(dict(figures)) for name, figures in report.items()}


def check(tokay, path, rounds):
    with viewing(tokay, path) as client:
        sides = Sides(tokay, client, path)
        sides.check_description()
        for _ in range(rounds * ROUNDS):
            query = sides.random_query()
            print(f"seed {SEED}: {shlex.join(query)}")
            sides.check_tree(query)
            sides.check_functions(query)
            sides.check_tracks(query)
            sides.check_findings(query)
            sides.check_difference(query)
            if not sides.profile["timeless"]:
                sides.check_heat_map(query)
                sides.check_markers(query)


def test_a_random_profile(tokay, recordings, raw):
    check(tokay, recordings[0], 10)


def test_a_recording(tokay, build, tmp_path):
    gallery = build / "tests" / "bin" / "gallery"
    if not gallery.exists():
        pytest.skip("the gallery is built with the viewer's tests")
    script = f"sleep 0.1 & {shlex.quote(str(gallery))} 6"
    tokay.run("record", "-o", tmp_path / "gallery.tokay", "--", "sh", "-c", script)
    check(tokay, tmp_path / "gallery.tokay", 10)


@pytest.mark.parametrize("name", CORPUS)
def test_the_corpus(tokay, shared, name, tmp_path):
    path = shared / "corpus" / name
    # Each round runs a dozen commands, so a file that is slow to import is converted first.
    if path.stat().st_size > 200_000:
        path = tmp_path / f"{name}.tokay"
        tokay.run("export", shared / "corpus" / name, "-o", path)
    check(tokay, path, 1)
