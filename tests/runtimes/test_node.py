"""JavaScript frames on the oldest and the newest Node. tests/long runs these on every version."""

import base64
import json
import os
from pathlib import Path

import pytest

from jvm.conda import conda_forge  # noqa: F401
from outside.samplers import by_perf  # noqa: F401
from runtimes.node import (  # noqa: F401
    MANAGED,
    assert_shares,
    assert_whole,
    attached,
    by_line,
    functions_in,
    line_of,
    node_of,
    script,
)


@pytest.fixture(params=[18, 26])
def node(request, node_of):  # noqa: F811
    return node_of(request.param)


@pytest.fixture
def any_node(node_of):  # noqa: F811
    return node_of("system")


def test_shares_by_function_and_line_when_launched(record_once, node):
    path = script(record_once, "shares.js")
    assert_shares(record_once(node.path, path, 700, **node.user), path)
    assert sorted(os.listdir(record_once.folder)) == ["profile.tokay", "shares.js"]


def test_shares_by_function_and_line_when_attached(by_perf, node):  # noqa: F811
    path = script(by_perf, "shares.js")
    assert_shares(attached(by_perf, node, path, 700, "wait"), path)


def test_callbacks_workers_waits_and_collections(record_once, any_node):
    path = script(record_once, "server.js")
    run = record_once(any_node.path, path, **any_node.user)
    assert_whole(run)
    stacks = run.stacks()
    between = [s[s.index("serialise") : s.index("replacer")] for s in stacks if "replacer" in s]
    assert between
    assert all("JsonStringif" in "".join(frames) for frames in between)
    assert any("inWorker" in stack and "serialise" in stack for stack in stacks)
    assert any("match" in stack and stack[-1] == "(regular expression)" for stack in stacks)
    internal = functions_in(run, "loader")
    assert {(row["file"][:13], row["category"]) for row in internal} == {
        ("node:internal", "Runtime")
    }

    blocked = run.stacks(*MANAGED, "--state=blocked")
    waited = [
        ms for stack, ms in blocked.items() if "onTimer;runCommand;execSync" in ";".join(stack)
    ]
    assert sum(waited) > 250
    lines = by_line(run, "runCommand", "--state=blocked")
    assert lines[path.name, line_of(path, "// waits")] > 250

    markers = run.json("markers")["markers"]
    assert any(m["name"] == "Jank" and m["end_ms"] - m["start_ms"] >= 300 for m in markers)
    pauses = [m for m in markers if m["name"] == "GC pause"]
    assert all(m["end_ms"] > m["start_ms"] and m["category"] == "GC" for m in pauses)
    assert len({m["thread"] for m in pauses}) == 2
    own = [m for m in pauses if m["thread"] == pauses[0]["thread"]]
    assert "Scavenge" in {m["text"] for m in own}
    assert len(own) == pytest.approx(run.said["collections"], abs=4)


COLLECTS = """
const meet = () => { console.log('waiting 0'); fs.readSync(0, Buffer.alloc(1)) };
const spin = () => { for (const s = process.cpuUsage(); process.cpuUsage(s).user < 2e4; ); };
const kept = Array.from({ length: 5e5 }, (_, i) => ({ i }));
meet();
for (let i = 0; i < 3; i++) {
  const start = performance.now();
  gc();
  console.log(i, performance.now() - start);
  spin();
}
meet();
"""


def test_pauses_are_estimated_when_attached(by_perf, any_node):  # noqa: F811
    run = attached(by_perf, any_node, "--expose-gc", "--single-threaded-gc", "-e", COLLECTS)
    assert run.total_ms("spin") > 0
    pauses = [m for m in run.json("markers")["markers"] if m["name"] == "GC pause"]
    full = [m for m in pauses if m["text"] == "Mark-Compact, estimated from samples"]
    assert len(full) >= 3
    found, true = sum(m["end_ms"] - m["start_ms"] for m in full), sum(run.said.values())
    running = sum(ms for s, ms in run.stacks().items() if "MarkCompactCollector::Coll" in str(s))
    assert 0.9 * running <= found <= 1.1 * true + 6


LOOKS_AROUND = """
const source = 'function f(x) { return x + 1 } f(1)', name = 'code.cache';
if (!fs.existsSync(name)) fs.writeFileSync(name, new vm.Script(source).createCachedData());
const cached = new vm.Script(source, { cachedData: fs.readFileSync(name) });
console.log('rejected', cached.cachedDataRejected, v8.cachedDataVersionTag());
console.log(Object.keys(process.env), process.execArgv.length, fs.readdirSync('/proc/self/fd'));
"""


def test_node_accepts_its_code_cache_and_sees_no_change(record_once, node):
    run = record_once.unharmed(node.path, "-e", LOOKS_AROUND, **node.user)
    assert run.stdout.startswith("rejected false")


def test_the_files_that_node_is_asked_for_are_written(record_once, any_node):
    folder = record_once.folder
    (folder / "a.js").write_text("console.log('pid', process.pid)")
    (folder / "e.env").write_text("A=1\n")
    has_option = "--env-file" in record_once.bare(any_node.path, "--help", **any_node.user).stdout
    options = ["--env-file", "e.env"] * has_option + ["--prof", "--perf-basic-prof"]
    run = record_once(any_node.path, *options, "a.js", **any_node.user)
    perf_map = Path(f"/tmp/perf-{int(run.said['pid'])}.map")
    assert "Builtin:" in perf_map.read_text()
    perf_map.unlink()
    (log,) = folder.glob("isolate-*-v8.log")
    assert "code-creation" in log.read_text()


def minified(name):
    return (
        f"function {name}(n){{let h=1;for(let i=0;i<n;i++)h=(h*31+i)%1000003;return h}}"
        f"for(const s=process.cpuUsage();process.cpuUsage(s).user<6e4;){name}(1e5);\n"
    )


def source_map(name):
    """For `minified`: the function is on line 5, its loop on line 7, and the rest on line 9."""
    content = {"sources": [f"../src/{name}.ts"], "sourcesContent": ['a "]" \\'], "names": [name]}
    return json.dumps({"version": 3, **content, "mappings": "AAIA,SAASA,CAAC,YAER,iDAEF"})


def inline(text):
    return f"//# sourceMappingURL=data:application/json;base64,{base64.b64encode(text).decode()}"


def test_source_maps_give_original_names_and_lines(record_once, any_node):
    out = record_once.folder / "out"
    out.mkdir(mode=0o755)
    (out / "a.js").write_text(minified("a") + "//# sourceMappingURL=a%20map.json")
    (out / "a map.json").write_text(source_map("beside"))
    (out / "b.js").write_text(minified("b"))
    (out / "b.js.map").write_text(source_map("unmentioned"))
    large = source_map("large").encode() + b" " * (4 << 20)
    (out / "c.js").write_text(minified("c") + inline(large))
    (out / "d.js").write_text(minified("d") + "//# sourceMappingURL=d.map")
    (out / "d.map").write_text(source_map("broken")[:-20])
    (out / "e.js").write_text(minified("e") + "//# sourceMappingURL=e.map")
    with (out / "e.map").open("w") as huge:
        huge.truncate(65 << 20)
    in_memory = json.dumps(minified("f") + inline(source_map("loaded").encode()))
    main = "for (const name of 'abcde') require(`./out/${name}.js`);"
    main += f"vm.runInThisContext({in_memory}, '{out}/f.js')"
    run = record_once(any_node.path, "-e", main, **any_node.user)

    for name in ("beside", "unmentioned", "large", "loaded"):
        (row,) = (row for row in functions_in(run, f"{name}.ts") if row["name"] == name)
        assert (row["file"], row["line"]) == (f"{record_once.folder}/src/{name}.ts", 5)
        assert by_line(run, name).most_common(1)[0][0] == (f"{name}.ts", 7)
    for name, why in (("d", "it is not a whole JSON object"), ("e", "it is larger than 64 MB")):
        assert (name, 1) in {(row["name"], row["line"]) for row in functions_in(run, f"{name}.js")}
        assert f"{out}/{name}.js has its generated names" in run.warnings
        assert f"{out}/{name}.map: {why}" in run.warnings


def test_script_frames_can_be_left_out(record_once, any_node):
    options = ["--no-script-frames"]
    run = record_once(any_node.path, "-e", minified("f"), options=options, **any_node.user)
    assert run.total_ms("f") == 0
    # Node's own main ends in a tail call, so no sample has it.
    assert run.total_ms("__libc_start_main") > 30
