"""Reports on many processes."""

import re

import pytest

from recording import held_up, wait_until


@pytest.fixture
def build_recording(record_once, program):
    spin = program("record/spin")
    (record_once.folder / "build.sh").write_text(f"{spin} 30\n{spin} 90\nexit 3\n")
    return record_once("sh", "build.sh", status=3)


def table(text):
    """The rows under the titles, from the Name column on, with single spaces."""
    lines = text.partition("\n\n")[2].splitlines()
    rows = [" ".join(line[lines[0].index("Name") :].split()) for line in lines[1:]]
    return [row for row in rows if not row.startswith("(unattributed)")]


def test_threads_shows_a_row_for_each_process_under_its_parent(build_recording, tokay):
    rows = table(tokay.run("threads", build_recording.path).stdout)
    assert len(rows) == 3
    assert re.match(r"sh build.sh pid:\d+", rows[0])
    assert re.fullmatch(r"├ spin 30 pid:\d+ index:\d( 0)? /.*/spin 30", rows[1])
    assert re.fullmatch(r"└ spin 90 pid:\d+ index:\d( 0)? /.*/spin 90", rows[2])


def test_threads_sorts(build_recording, tokay):
    rows = table(tokay.run("threads", build_recording.path, "--sort=running").stdout)
    assert [row.partition(" pid:")[0] for row in rows] == ["spin 90", "spin 30", "sh build.sh"]
    first = build_recording.json("threads", "--sort=blocked", "--limit=1")
    assert [row["process_label"] for row in first["threads"]] == ["sh build.sh"]
    assert [row["label"] for row in first["processes"]] == ["sh build.sh"]


def test_top_lists_the_groups_first(build_recording, tokay):
    text = tokay.run("top", build_recording.path, "--by=executable").stdout
    groups = text.split("\n\n")[1].splitlines()
    names = [line.split()[-1] for line in groups if "(unattributed)" not in line]
    assert names == ["Executable", "spin", "sh"]


def test_an_export_keeps_the_groups(tokay, gecko):
    path = gecko(("GeckoMain", [["main (in app)", "zip (in libz.so)"], ["main (in app)"]]))
    exported = tokay.run("export", path, "--by=library", "--to=folded", "-o", "-").stdout
    assert sorted(exported.splitlines()) == ["app;main 1", "libz.so;main;zip 1"]


def test_titles_exit_statuses_and_earlier_names_are_shown(record_once, program, tokay):
    def shown():
        return tokay.run("threads", record_once.path, status=None).stdout

    def next_step():
        process.stdin.write("\n")
        process.stdin.flush()

    process = record_once.launch(program("report/family"))
    wait_until(lambda: "db: writer" in (text := shown()) and "loader" in text, "the first names")
    next_step()
    wait_until(lambda: "SIGTERM" in shown(), "the child's end")
    next_step()
    run = record_once.finish(process, status=3)

    rows = table(shown())
    assert re.fullmatch(r"family pid:\d+ 3 /.*/family", rows[0])
    assert re.match(r"├ saver \(was loader\) tid:", rows[2])
    assert re.fullmatch(r"└ db: writer pid:\d+ index:\d SIGTERM", rows[3])
    processes = [row for row in run.json("threads")["processes"] if row["pid"]]
    assert [(row["name"], row["title"], row["exit_code"], row["signal"]) for row in processes] == [
        ("family", None, 3, None),
        ("family", "db: writer", None, 15),
    ]
    for term, name in (("loader", "saver"), ("saver", "saver"), ("db: writer", "family")):
        assert [row["name"] for row in run.json("threads", "--threads", term)["threads"]] == [name]


def test_an_exit_code_is_known_though_the_parent_reaps_at_once(record):
    script = 'read line; for code in 3 4 5; do sh -c "exit $code"; done; echo done; read line'
    tokay = record.launch("sh", "-c", f"echo started; {script}; true")
    assert tokay.stdout.readline() == "started\n"
    with held_up(tokay):
        print(file=tokay.stdin, flush=True)
        assert tokay.stdout.readline() == "done\n"
    assert [row["exit_code"] for row in record.finish(tokay).info["processes"]] == [0, 3, 4, 5]


def test_too_many_globs_are_refused(tokay, folded):
    path = folded("main 1\n")
    tokay.run("threads", path, "--threads", ",".join(["a*"] * 100))
    refusal = tokay.run("threads", path, "--threads", ",".join(["a*"] * 101), status=2).stderr
    assert "limit of 100 globs" in refusal
