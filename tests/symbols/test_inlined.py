"""Inlined functions of which the DWARF has only a short name."""

import os

import pytest

from binaries import code_addresses, run, symbols

HEADER = """
void sink(int);
struct Reader {
	void run() { sink(1); sink(2); }
};
struct Writer {
	void run() { sink(3); sink(4); }
};
"""
ASYNC = """
use std::{future::Future, hint::black_box, sync::Arc, task::{Context, Wake}};
struct Idle;
impl Wake for Idle {
    fn wake(self: Arc<Self>) {}
}
#[inline(never)]
fn sink(n: u32) {
    black_box(n);
}
async fn load() {
    fn nested() {}
    nested();
    // fn decoy() {}
    sink(1);
}
pub(crate) async fn store<T>(_: T)
where
    T: Copy,
{
    sink(2);
}
async fn handle() {
    load().await;
    store(0).await;
    sink(3);
}
fn main() {
    let waker = Arc::new(Idle).into();
    let _ = Box::pin(handle()).as_mut().poll(&mut Context::from_waker(&waker));
}
"""


def functions(resolve, path, addresses):
    answers = (calls for calls in resolve(path, addresses) if isinstance(calls, list))
    return {(call["name"], *call["defined"]) for calls in answers for call in calls}


def test_methods_of_one_name_stay_apart_and_are_the_same_in_every_unit(resolve, tmp_path):
    (tmp_path / "io.h").write_text(HEADER)
    for name in "one", "two":
        body = f"void {name}() {{ Reader().run(); Writer().run(); sink(0); }}"
        (tmp_path / f"{name}.cc").write_text(f'#include "io.h"\n{body}\n')
    run("clang++", "-O2", "-g1", "-shared", "-fPIC", "one.cc", "two.cc", "-o", "io", cwd=tmp_path)
    found = functions(resolve, tmp_path / "io", code_addresses(tmp_path / "io"))
    header = str(tmp_path / "io.h")
    assert {f[1:3] for f in found if f[0] == "run"} == {(header, 4), (header, 7)}


def test_a_c_function_is_one_whether_inlined_or_not(resolve, tmp_path):
    source = "void sink(int);\nvoid step(void) { sink(1); sink(2); }\n"
    (tmp_path / "a.c").write_text(source + "void run(void) { step(); sink(3); }\n")
    flags = "-O2", "-g1", "-shared", "-fPIC", "-fno-semantic-interposition"
    run("clang", *flags, "a.c", "-o", "a", cwd=tmp_path)
    answers = resolve(tmp_path / "a", code_addresses(tmp_path / "a"))
    steps = {(d, *c["defined"]) for a in answers for d, c in enumerate(a) if c["name"] == "step"}
    assert {step[0] for step in steps} == {0, 1}
    assert len({step[1:] for step in steps}) == 1


def test_async_functions_are_named_from_their_source_while_it_is_unchanged(resolve, tmp_path):
    source, path = tmp_path / "tasks.rs", tmp_path / "tasks"
    source.write_text(ASYNC)
    if "line-tables-only" not in run("rustc", "-C", "help").stdout:
        pytest.skip("this rustc has no line-tables-only")
    run("rustc", "--edition=2021", "-O", "-Cdebuginfo=line-tables-only", source, "-o", path)
    own = [(start, size) for name, start, size in symbols(path) if "5tasks" in name]
    addresses = [at for start, size in own for at in range(start, start + size)]

    def bodies():
        names = (f[0].split("<")[0] for f in functions(resolve, path, addresses))
        return sorted(name for name in names if "{async_fn" in name)

    assert bodies() == [f"{name}::{{async_fn#0}}" for name in ("handle", "load", "store")]
    os.utime(source, (0, path.stat().st_mtime + 10))
    assert bodies() == ["{async_fn#0}"] * 3
