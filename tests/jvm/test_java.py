"""Records Java programs. tests/long/test_jvm.py runs all this on the later JDKs too."""

import os
import re
import shutil
import signal
import subprocess
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from api.described import counter_values
from jvm.java import Programs, check_stress, system_jdk, time_in, whole_share
from jvm.sources import write_sources
from recording import TESTS, Run, long, wait_until

MANAGED = ("--implementation", "managed")


@pytest.fixture
def jdk():
    return system_jdk()


@pytest.fixture
def java(jdk, folder):
    return Programs(jdk, folder)


# Runs a case on the tick sampler only in `./dev long`.
tick_later = pytest.mark.parametrize("record", ["inside", long("tick")], indirect=True)


def check_split(run, record):
    """Each method has the time that the program says it has."""
    tolerance = 0.1 if record.sampler == "tick" else 0.05
    for method, ms in run.said.items():
        assert run.total_ms(method) == pytest.approx(ms, rel=tolerance), method


def markers_named(run, name):
    """Pairs of a thread's name and a marker."""
    names = {thread["index"]: thread["name"] for thread in run.threads}
    markers = run.json("markers")["markers"]
    return [(names[marker["thread"]], marker) for marker in markers if marker["name"] == name]


def line_of(source, text):
    lines = (TESTS / "jvm" / "programs" / source).read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if text in line)
    return number


@tick_later
def test_a_known_split_of_time_in_two_pools(record, java):
    run = record(*java("Split", 200), options=["--rate", 2000])
    check_split(run, record)
    assert whole_share(run) >= 0.98

    # The compiler inlines Split.hot, and the loop has no safepoint.
    stacks = run.stacks("--threads", "main")
    assert time_in(stacks, "Split.loop", "Split.hot") > 0.6 * run.said["Split.compute"]
    labelled = time_in(stacks, "Split.main", "Split.compute", "computing", "Work.repeat")
    assert labelled == pytest.approx(time_in(stacks, "Split.compute", "Work.repeat"))
    assert any(
        stack[stack.index("computing") - 1 :][:3] == ("Split.compute", "computing", "Work.repeat")
        for stack in stacks
        if "computing" in stack
    )

    for pool, marker in [("pool-1-thread", "request"), ("ForkJoinPool-1-worker", "frame")]:
        members = sorted(thread["name"] for thread in run.threads if thread["pool"] == pool)
        assert members == [f"{pool}-1", f"{pool}-2"]
        made = sorted((thread, found["text"]) for thread, found in markers_named(run, marker))
        assert made == [(name, name) for name in members]
    assert counter_values(run, "queue") == [7]
    for _, span in markers_named(run, "request"):
        assert span["end_ms"] - span["start_ms"] >= 800

    (listing,) = run.json("annotate", "Split.compute")["functions"]
    hottest = max(listing["lines"], key=lambda line: line["total"])
    assert (hottest["file"], hottest["line"]) == (
        "Split.java",
        line_of("Split.java", "Split::loop"),
    )

    functions = {row["name"]: row for row in run.json("top", *MANAGED)["functions"]}
    assert not {"clone3", "call_stub", "JavaMain"} & set(functions)
    assert functions["java.lang.Thread.run"]["category"] == "JDK"
    assert functions["Split.hot"]["category"] != "JDK"
    (stub,) = (row for row in run.json("top")["functions"] if row["name"] == "call_stub")
    assert (stub["library"], stub["category"]) == ("[jvm]", "Runtime")


def test_the_filter_governs_java_threads_and_the_jar_passes_jni_checks(record_once, java):
    options = ["-v", "--threads", "ForkJoinPool-1-worker"]
    command = java("-Xcheck:jni", "Split", 100)
    run = record_once.finish(record_once.start(record_once.tokay, "record", *options, *command))
    assert set(run.said) == {"Split.parse", "Split.render", "Split.compute"}
    assert "WARNING" not in run.stderr
    names = sorted(thread["name"] for thread in run.threads)
    assert names == ["ForkJoinPool-1-worker-1", "ForkJoinPool-1-worker-2", "java", "main"]
    assert len(markers_named(run, "frame")) == 2
    assert not markers_named(run, "request")
    assert run.total_ms("Split.parse") == 0
    assert run.total_ms("Split.render") == pytest.approx(run.said["Split.render"], rel=0.1)
    assert run.total_ms("Split.compute") == pytest.approx(run.said["Split.compute"], rel=0.1)

    log = "\n".join(line for line in run.stderr.splitlines() if "JVM" in line)
    assert re.search(r"started\n.*threads.* main.*worker-2.*\n.*finished, \d+ samples", log), log


@tick_later
def test_s7_stubs_and_jni_both_ways(record, java, jdk, build_program):
    library = build_program("jvm/programs/libplaces.c", "-shared", "-fPIC", *jdk.include)
    run = record(*java("Places", library), options=["--rate", 2000])
    stacks = run.stacks("--threads", "main")
    check_split(run, record)
    assert time_in(stacks, "Places.copy", ".*arraycopy.*") > 0.7 * run.said["Places.copy"]
    assert time_in(stacks, "Places.dispatch", "itable stub") > 0
    assert time_in(stacks, "Places.dispatch", r"Places\$\$Lambda\.applyAsLong") > 0

    down = ("Places.main", "Places.down", "Java_Places_down")
    native = time_in(stacks, *down, "native_spin.*")
    back = time_in(stacks, *down, "call_back.*", "call_stub", "Places.calledBack", "Work.spin")
    assert native > 0 and back > 0
    assert native + back > 0.9 * run.said["Places.down"]

    gap = ("Places.withoutTables", r"\(unwalkable: native frames\)", "Java_Places_withoutTables")
    assert time_in(stacks, "Places.main", *gap) > 0.85 * run.said["Places.withoutTables"]


@tick_later
def test_s7_waits_have_java_stacks_and_the_right_state(record, java):
    run = record(*java("-Xmx200m", "-XX:+UseG1GC", "Waits"))
    for thread, state, frames in [
        ("parker", "blocked", ["Waits.parks", "waiting for mail", r".*LockSupport\.park"]),
        ("waiter", "blocked", ["Waits.waits", "java.lang.Object.wait"]),
        ("sleeper", "blocked", ["Waits.sleeps", "java.lang.Thread.sleep"]),
        ("enterer", "blocked", ["Waits.enters"]),
        ("selector", "idle", ["Waits.selects", r"sun\.nio\.ch\.EPoll\.wait"]),
        ("pool-1-thread-1", "idle", [r".*ThreadPoolExecutor\.getTask"]),
        ("ForkJoinPool-1-worker-1", "idle", [r".*ForkJoinPool\.awaitWork"]),
    ]:
        stacks = run.stacks("--threads", f"index:{run.thread(thread)['index']}", "--state", state)
        assert time_in(stacks, "start_thread", "call_stub", *frames) > 200, (thread, stacks)

    for name in ("GC Thread#0", "C1 CompilerThread0", "VM Thread", "Service Thread"):
        assert run.thread(name)["idle_ms"] > 200, name

    ((thread, contention),) = (
        pair for pair in markers_named(run, "Monitor contention") if pair[1]["text"] == "Waits$Door"
    )
    assert thread == "enterer"
    assert contention["end_ms"] - contention["start_ms"] >= 500
    heap = counter_values(run, "Java heap used")
    assert max(heap) > 50 << 20 > heap[-1] > 0
    pauses = markers_named(run, "GC pause")
    assert pauses
    assert all(name == "VM Thread" and gc["end_ms"] > gc["start_ms"] for name, gc in pauses)
    assert "System.gc()" in {gc["text"] for _, gc in pauses}


def test_s1_deep_recursion_is_whole_or_marked(record_once, java):
    run = record_once(*java("Deep", 10000, 30000))
    for depth, root, frames in [(10000, "clone3", 10000), (30000, "(truncated)", None)]:
        stacks = run.stacks("--threads", f"deep {depth}")
        bottom = [stack for stack in stacks if "Work.spin" in stack]
        assert bottom
        assert {stack[0] for stack in bottom} == {root}
        assert not frames or {stack.count("Deep.descend") for stack in bottom} == {frames}


def test_n5_n6_names_are_whole_and_lambdas_stable(record_once, java):
    run = record_once.unharmed(*java("-XX:+UseG1GC", "-XX:ParallelGCThreads=2", "Names"))
    names = [thread["name"] for thread in run.threads]
    for name in [
        "main",
        "a name that is far longer than the kernel's, \u00e9 \U0001f98e",
        "renamed just before its exit",
        "renamed by another thread",
        "renamed, and alive at the end",
        "Reference Handler",
        "Signal Dispatcher",
        "C2 CompilerThread0",
        "Monitor Deflation Thread",
        "GC Thread#0",
        *(f"short-lived worker {i}" for i in range(50)),
    ]:
        assert names.count(name) == 1, name
    assert not {"before", "DestroyJavaVM"} & set(names)
    assert run.thread("short-lived worker 7")["pool"] == "short-lived worker"

    def own_functions(run):
        rows = run.json("top", "--search", "Work.spin", *MANAGED)["functions"]
        return sorted(row["name"] for row in rows if row["total"] > 30)

    first = own_functions(run)
    assert first.count("Names.overloaded") == 2
    assert "Names$$Lambda.run" in first
    assert own_functions(record_once(*java("Names", "one more lambda"))) == first


def test_h21_from_a_script_beside_other_tools(record_once, java, jdk, build_program, folder):
    agent = build_program("jvm/programs/libother_agent.c", "-shared", "-fPIC", *jdk.include)
    jfr = ["-XX:StartFlightRecording=filename=own.jfr", "-Xlog:jfr+startup=off"]
    command = java("-Xcheck:jni", f"-agentpath:{agent}", *jfr, "Names")
    run = record_once.unharmed("sh", "-c", '"$@"; echo done', "sh", *command)
    assert "the other agent saw 50 workers" in run.stdout
    assert time_in(run.stacks(), "Names.main", "Work.spin") > 60
    for name in ("main", "Reference Handler", "Finalizer", "Signal Dispatcher"):
        assert run.thread(name)
    assert len({thread["tid"] for thread in run.threads}) == len(run.threads)
    run.path = folder / "own.jfr"
    assert run.total_ms("Work.spin") > 0


def test_the_jar_does_nothing_unrecorded(record_once, java):
    run = record_once.bare(*java("-Xcheck:jni", "Split", 1))
    assert set(run.said) == {"Split.parse", "Split.render", "Split.compute"}
    assert not run.stderr


def test_a_program_that_is_linked_with_libjvm(record_once, java, jdk, build_program):
    server = jdk.home / "lib" / "server"
    link = [f"-L{server}", f"-Wl,-rpath,{server},--allow-shlib-undefined", "-ljvm"]
    embed = build_program("jvm/programs/embed.c", *jdk.include, *link)
    run = record_once(embed, f"-Djava.class.path={java.class_path}", "Names")
    assert time_in(run.stacks(), "main", "run_java.*", "Names.main", "Work.spin") > 60


def test_an_unknown_jvm_has_native_frames_and_a_warning(record_once, jdk, build_program):
    library = build_program("jvm/programs/libjvm.c", "-shared", "-fPIC", name="libjvm.so")
    run = record_once.unharmed(build_program("jvm/programs/launcher.c"), library)
    assert run.said["loaded"] == 0
    assert "no Java frames: it is not HotSpot" in run.warnings
    assert time_in(run.stacks(), "main", "JNI_CreateJavaVM") > 50


def test_s8_labels_follow_virtual_threads(record_once, java, jdk):
    if jdk.version < 21:
        pytest.skip("virtual threads came with JDK 21; ./dev long jvm checks them")
    run = record_once(*java("Virtual"), options=["--rate", 4000])
    stacks = run.stacks()
    assert time_in(stacks, "Virtual.plainWork") > 0
    assert time_in(stacks, "mine", "Virtual.plainWork") == 0
    labelled = time_in(stacks, "Virtual.labelledWork")
    assert time_in(stacks, "mine", "Virtual.labelledWork") == labelled > 0
    assert time_in(run.stacks("--state", "all"), "mine", r".*ForkJoinPool\.awaitWork") == 0
    for work, entry in [("plainWork", "plain"), ("labelledWork", "labelled")]:
        walked = [stack for stack in stacks if f"Virtual.{work}" in stack and stack[0] == "clone3"]
        assert {(stack.count("Virtual.nap"), f"Virtual.{entry}" in stack) for stack in walked} == {
            (201, True)
        }
    assert whole_share(run) >= 0.95


@pytest.mark.parametrize(
    "options",
    [
        "-XX:+UseG1GC",
        "-XX:+UseSerialGC -XX:-UseCompressedOops",
        "-XX:+UseParallelGC -XX:CompileCommand=quiet -XX:CompileCommand=exclude,Parked::*",
        "-XX:+UseShenandoahGC -XX:+UseCompactObjectHeaders",
        "-XX:+UseZGC -XX:-TieredCompilation",
        "-XX:+UseZGC -XX:+ZGenerational",
    ],
)
def test_virtual_threads_have_whole_stacks_and_parked_time(record_once, java, jdk, options):
    if jdk.version < 21:
        pytest.skip("virtual threads came with JDK 21; ./dev long jvm checks them")
    lenient = ["-XX:+IgnoreUnrecognizedVMOptions", "-XX:-PrintWarnings", "-Xmx32m"]
    run = record_once(*java(*lenient, *options.split(), "Parked"), options=["--rate", 2000])
    assert markers_named(run, "GC pause")
    stacks = {stack: ms for stack, ms in run.stacks().items() if "Work.spin" in stack}
    whole = {stack: ms for stack, ms in stacks.items() if stack[0] == "clone3"}
    # A concurrent collector can move a chunk while its thread runs.
    least = 0.93 if re.search("ZGC|Shenandoah", options) else 0.99
    assert sum(whole.values()) >= least * sum(stacks.values())
    shapes = {(stack.count("Parked.briefly"), "Parked.orders" in stack) for stack in whole}
    assert shapes == {(31, True), (0, False)}

    parked = ("--threads", "(virtual threads)", "--state", "blocked")
    for method, ms in run.said.items():
        assert run.total_ms(method, *parked) == pytest.approx(ms, rel=0.2), method


@tick_later
def test_h20_unloading_deoptimising_overflowing_and_exiting_under_load(record, java):
    tiny = ["-XX:ReservedCodeCacheSize=4m", "-Xlog:disable", "-XX:-PrintWarnings", "-Xmx100m"]
    run = record(*java(*tiny, "Stress", 1), options=["--rate", 10000])
    check_stress(run)


class Server:
    """Server.java, running, for tokay to attach to."""

    def __init__(self, recorder, java, *options):
        quiet = ["-XX:+EnableDynamicAgentLoading"] if java.jdk.version >= 21 else []
        self.recorder, self.process = recorder, recorder.start(*java(*quiet, *options, "Server"))
        assert self.process.stdout.readline() == "ready\n"

    def record(self, request, *options, **popen):
        command = [self.recorder.tokay, "record", "--pid", self.process.pid, *options]
        tokay = self.recorder.start(*command, **popen)
        assert any("attached to" in line for line in tokay.stderr)
        print(request, file=self.process.stdin, flush=True)
        assert self.process.stdout.readline() == f"{request}\n"
        tokay.send_signal(signal.SIGINT)
        return self.recorder.finish(tokay)

    def end(self):
        run = self.recorder.finish(self.process)
        assert (run.stdout, run.stderr) == ("", "")


@tick_later
def test_attaching_twice_gives_java_frames_names_and_labels(record, java):
    server = Server(record, java)
    for request in ("first", "second"):
        run = server.record(request)
        assert run.info["sampler"] == record.sampler
        stacks = run.stacks("--threads", "a thread that is older than the recording")
        assert time_in(stacks, "clone3", "Server.serve", request, "Work.spin") > 240
        waits = run.stacks("--threads", "main", "--state", "blocked")
        assert time_in(waits, "Server.main", "java.lang.Thread.join") > 200
    server.end()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can attach to another user's JVM")
def test_root_attaches_to_a_jvm_that_cannot_read_the_agent(record_once, java, prefix, tmp_path):
    server = Server(record_once, java)
    tmp_path.chmod(0o700)
    record_once.tokay = shutil.copytree(prefix, tmp_path / "prefix") / "bin" / "tokay"
    for request in ("first", "second"):
        run = server.record(request, user=None, group=None)
        assert time_in(run.stacks(), "Server.serve", request, "Work.spin") > 240
    assert not list(Path("/tmp").glob(f".libtokay-agent-{server.process.pid}-*"))
    server.end()


@pytest.mark.parametrize("sampler", ["auto", "ptrace"])
def test_a_jvm_that_refuses_agents_is_walked_from_outside(record_once, java, sampler):
    if sampler == "auto" and record_once.sampler == "tick":
        pytest.skip("this machine denies perf events")
    server = Server(record_once, java, "-XX:+DisableAttachMechanism")
    run = server.record("work", "--sampler", sampler)
    assert ("DisableAttachMechanism" in run.warnings) == (sampler == "auto")
    assert time_in(run.stacks(), "clone3", "Server.serve", "Work.repeat", "Work.spin") > 200
    server.end()


def test_a_jvm_with_a_seccomp_filter_is_not_given_the_agent(record_once, java, under_filter):
    if record_once.sampler == "tick":
        pytest.skip("this machine denies perf events")
    record_once.wrapper = under_filter("perf_event_open", "timer_create")
    server = Server(record_once, java)
    record_once.wrapper = []
    run = server.record("work")
    assert "it has a seccomp filter" in run.warnings
    assert time_in(run.stacks(), "Server.serve", "Work.repeat", "Work.spin") > 200
    server.end()


def check_build(run, method):
    share = whole_share(run)
    print(f"{share:.2%} of the Java threads' samples are whole")
    assert share >= 0.98
    assert run.total_ms(method) > 0.2 * run.thread("main")["running_ms"]


@pytest.mark.parametrize("classes", [20, long(100)])
def test_javac_has_whole_stacks(record_once, jdk, folder, classes):
    sources = write_sources(folder, classes)
    subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
    run = record_once(jdk.javac, "-d", "classes", *sources)
    check_build(run, "com.sun.tools.javac.main.JavaCompiler.compile")


@pytest.mark.long
def test_maven_has_whole_stacks(record_once, jdk, folder):
    plugin = Path("/usr/share/maven-repo/org/apache/maven/plugins/maven-compiler-plugin")
    if not plugin.exists() or not shutil.which("mvn"):
        pytest.skip("Debian's Maven and its compiler plugin are not installed")
    write_sources(folder / "src" / "main" / "java", 20)
    (folder / "pom.xml").write_text(
        "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId>"
        "<artifactId>shop</artifactId><version>1</version></project>"
    )
    subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
    version = next(plugin.glob("*/*.jar")).parent.name
    run = record_once(
        *("mvn", "--offline", "--quiet", "-Dmaven.repo.local=/usr/share/maven-repo"),
        *("-Dmaven.compiler.source=17", "-Dmaven.compiler.target=17"),
        f"org.apache.maven.plugins:maven-compiler-plugin:{version}:compile",
        env={"JAVA_HOME": str(jdk.home)},
    )
    assert (folder / "target" / "classes" / "shop" / "part1" / "Item1.class").exists()
    check_build(run, "org.apache.maven.DefaultMaven.execute")


def bytes_by_method(run, value, *query):
    rows = run.json("top", "--value", value, *query)["functions"]
    return Counter({row["name"]: row["total"] for row in rows})


def test_allocations_by_stack_and_class_and_those_still_live(record_once, java):
    command = java("-Xmx1g", "-Xmn600m", "Allocations")
    run = record_once(*command, options=["--memory", "--memory-interval", "32k"])
    allocated, live = bytes_by_method(run, "allocated:Java"), bytes_by_method(run, "live:Java")
    for method, made in [
        ("Allocations.leak", "Allocations$Order"),
        ("Allocations.churn", "byte[]"),
        ("Allocations.litter", "java.lang.String[]"),
    ]:
        assert allocated[method] == pytest.approx(run.said[method], rel=0.1)
        nodes = run.json("tree", "--value", "allocated:Java", "--invert", "--search", method)[
            "nodes"
        ]
        assert [node["name"] for node in nodes[:2]] == [made, method]
    assert live["Allocations.leak"] == pytest.approx(run.said["Allocations.leak"], rel=0.1)
    assert live["Allocations.churn"] == live["Allocations.litter"] == 0


@pytest.mark.long
def test_allocations_agree_with_jfr(record_once, java, folder):
    events = (f"+jdk.ObjectAllocation{kind}TLAB#enabled=true" for kind in ("InNew", "Outside"))
    traces = (f"+jdk.ObjectAllocation{kind}TLAB#stackTrace=true" for kind in ("InNew", "Outside"))
    jfr = ",".join(["-XX:StartFlightRecording=filename=own.jfr,settings=none", *events, *traces])
    small = ["-XX:TLABSize=64k", "-XX:-ResizeTLAB", "-Xlog:jfr+startup=off"]
    options = ["--memory", "--memory-interval", "32k"]
    run = record_once(*java(jfr, *small, "Allocations"), options=options)
    ours = bytes_by_method(run, "allocated:Java")
    run.path = folder / "own.jfr"
    theirs = bytes_by_method(run, "allocated")
    for method in run.said:
        print(method, ours[method], theirs[method], run.said[method])
        assert ours[method] == pytest.approx(theirs[method], rel=0.1)


@tick_later
def test_a_wait_has_its_lock_by_class_and_its_holder(record, java):
    run = record(*java("Locks"))
    waits = {wait["object"]: wait for wait in run.json("waits", "--limit", 0)["waits"]}
    for name, kind, waiter, holder in [
        ("Locks$Ledger", "monitor", "entersMonitor", "holdsMonitor"),
        ("java.util.concurrent.locks.ReentrantLock", "lock", "takesLock", "holdsLock"),
        ("Locks$Bell", "monitor", "awaitsBell", "ringsBell"),
    ]:
        wait = waits[name]
        assert (wait["kind"], wait["count"]) == (kind, 1), wait
        # The thread may also have waited for a CPU.
        ready_ms = run.thread(waiter)["ready_ms"]
        assert 0.9 * (run.said[waiter] - ready_ms) <= wait["total_ms"] <= 1.1 * run.said[waiter]
        assert wait["waiters"][0]["function"] == f"Locks.{waiter}"
        assert [ender["function"] for ender in wait["ended_by"]] == [f"Locks.{holder}"]
    assert waits["timer"]["waiters"][0]["function"] == "Locks.keepWaiting"


def write_jar(path, entries, prefix=b""):
    """Its entries are not compressed, as a jar inside another must not be."""
    path.write_bytes(prefix)
    with zipfile.ZipFile(path, "a") as jar:
        for name, content in entries.items():
            jar.writestr(name, content)
    path.chmod(0o644)
    return path


def test_frames_know_their_jar(record_once, java, folder):
    classes = {path.name: path.read_bytes() for path in (folder / "classes").iterdir()}
    work = {"Work.class": classes["Work.class"]}
    names = {name: content for name, content in classes.items() if name.startswith("Names")}
    inner = write_jar(folder / "inner.jar", work).read_bytes()
    # The JVM finds nothing to load in the first two. The second is laid out as Spring Boot does it.
    jars = [
        write_jar(folder / "odd.jar", {"lib/cut.jar": inner[:-30], "lib/empty.jar": b""}),
        write_jar(folder / "boot.jar", {"BOOT-INF/lib/work-2.0.jar": inner}, b"#!/bin/sh\n"),
        write_jar(folder / "names-1.0.jar", names),
        write_jar(folder / "later.jar", names | work),
    ]
    java.class_path = ":".join(map(str, jars))
    run = record_once(*java("Names"))
    rows = run.json("top", "--state", "all", "--limit", 0, *MANAGED)["functions"]
    libraries = {(row["name"], row["library"] or None) for row in rows}
    assert {library for name, library in libraries if name.startswith("Names")} == {"names-1.0.jar"}
    assert {("Work.spin", "work-2.0.jar"), ("java.lang.Thread.join", None)} <= libraries
    spinning = {stack[0] for stack in run.stacks("--by", "package") if stack[-1] == "Work.spin"}
    assert spinning == {"work-2.0.jar"}


def test_a_deadlock_of_a_monitor_and_a_lock_is_named(record_once, java):
    process = record_once.launch(*java("Deadlock"))
    assert process.stdout.readline() == "stuck\n"
    wait_until(lambda: Run(record_once.tokay, record_once.path).info.get("deadlocks"), "the cycle")
    (deadlock,) = record_once.finish(process, input="").info["deadlocks"]
    assert sorted((step["function"], step["object"]) for step in deadlock["cycle"]) == [
        ("Deadlock.credit", "Deadlock$Account"),
        ("Deadlock.debit", "java.util.concurrent.locks.ReentrantLock"),
    ]


def test_zgc_stalls_agree_with_the_jvms_log(record_once, java):
    zgc = ["-XX:+UseZGC", "-Xmx16m", "-Xlog:gc"]
    run = record_once(*java(*zgc, "Stalls"))
    logged = [float(ms) for ms in re.findall(r"Allocation Stall \(main\) ([\d.]+)ms", run.stdout)]
    main = ("--threads", f"index:{run.thread('main')['index']}")
    markers = run.json("markers", "--stacks", *main)["markers"]
    stalls = [marker for marker in markers if marker["name"] == "Allocation stall"]
    assert "Stalls.floods" in str(stalls) and "Runtime.gc" not in str(stalls)
    # The JVM also counts the time that the thread waited for a CPU before it went to sleep.
    least_ms = 0.9 * sum(logged) - run.thread("main")["ready_ms"]
    assert least_ms <= sum(gc["end_ms"] - gc["start_ms"] for gc in stalls) <= sum(logged) + 1


def test_a_pinned_virtual_thread_is_a_marker(record_once, java, jdk):
    if jdk.version < 21:
        pytest.skip("virtual threads came with JDK 21; ./dev long jvm checks them")
    run = record_once(*java("Pinned"))
    ((_, pin),) = markers_named(run, "Virtual thread pinned")
    assert pin["text"] == "parked"
    assert 199 <= pin["end_ms"] - pin["start_ms"] <= run.said["pinned"]
