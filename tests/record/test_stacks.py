"""Stacks are whole and true, or say that they are not."""

import pytest

ROOTS = {"_start", "(unsampled)"}


def stacks_through(run, function):
    found = [stack for stack in run.stacks() if function in stack]
    assert found, f"no sample in {function}"
    return found


def from_main(stack, last):
    assert stack[0] == "_start"
    return stack[stack.index("main") + 1 : stack.index(last)]


def test_s1_recursion_10000_deep_is_whole(record, program):
    run = record(program("record/shapes"), "deep", 10000)
    assert {from_main(stack, "leaf") for stack in stacks_through(run, "leaf")} == {
        ("recurse",) * 10000
    }


def test_s1_past_the_limit_a_stack_says_that_it_is_cut(record, program):
    run = record(program("record/shapes"), "deep", 30000)
    assert {stack[0] for stack in stacks_through(run, "leaf")} == {"(truncated)"}
    assert run.info["quality"]["truncated"] > 0


@pytest.mark.parametrize(
    ("shape", "between"),
    [
        pytest.param("huge", ("huge_frame",), id="s1_a_frame_of_1_mb"),
        pytest.param("tail", (), id="s3_a_tail_call"),
        pytest.param("noreturn", ("ends_in_a_call", "never_returns"), id="s3_a_last_call"),
        pytest.param("realigned", ("realigned",), id="s5_a_realigned_stack"),
    ],
)
def test_the_callers_are_exactly_these(record, program, shape, between):
    run = record(program("record/shapes"), shape)
    assert {from_main(stack, "leaf") for stack in stacks_through(run, "leaf")} == {between}


@pytest.mark.parametrize(
    ("shape", "callers"),
    [("handlers", ["outer_handler", "inner_handler"]), ("callback", ["compare"])],
)
def test_s2_through_libc_and_nested_signal_handlers(record, program, shape, callers):
    for stack in stacks_through(record(program("record/shapes"), shape), "leaf"):
        assert [name for name in from_main(stack, "leaf") if name in callers] == callers


# Some processors never report a PLT stub's one jump; tests/unwind steps through those.
@pytest.mark.parametrize(("shape", "library"), [("vdso", "[vdso]"), ("plt", "ld-linux")])
def test_s2_the_vdso_and_lazy_binding(record, program, shape, library):
    run = record(program("record/shapes"), shape, env={"LD_BIND_NOT": "1" * (shape == "plt")})
    functions = run.json("top", "--focus", "main")["functions"]
    assert sum(row["self"] for row in functions if library in (row["library"] or "")) > 20
    assert {stack[0] for stack in run.stacks()} <= ROOTS


def test_s4_in_the_middle_of_a_switch_between_coroutines(record_once, program):
    run = record_once(program("record/shapes"), "switch", options=["--rate", 10000])
    assert {stack[0] for stack in stacks_through(run, "swapcontext")} == {
        "_start",
        "__start_context",
    }


@pytest.mark.parametrize("function", ["no_table", "wrong_table"])
def test_s5_without_true_tables_the_leaf_is_kept(record, program, function):
    run = record(program("record/shapes"), function)
    for stack in stacks_through(run, function):
        assert stack == ("(truncated)", function) or from_main(stack, function) == ()
    assert run.sampled_ms(function) > 50


def test_n1_a_library_in_the_place_of_another(record, program):
    first, second = program("record/libfirst.so"), program("record/libsecond.so")
    run = record(program("record/load_each"), 8, 30, first, second)
    assert run.said["reused"] > 0
    for library, function in ((first, "first_inner"), (second, "second_inner")):
        assert {from_main(stack, function) for stack in stacks_through(run, function)} == {
            ("enter",)
        }
        assert run.total_ms(function) == pytest.approx(run.said[str(library)], rel=0.25)


def test_n5_each_thread_has_its_last_name(record, program):
    names = {thread["name"] for thread in record(program("record/n5_names")).threads}
    assert names == {"by another", "at the very end", "through proc", "last of all"}
