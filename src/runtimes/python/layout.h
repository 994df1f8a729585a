// Where each version of CPython keeps what a walk reads, on a 64-bit machine. Offsets are in bytes,
// and a field that a version lacks is 0. tests/long/test_python.py checks them against the headers.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	TK_PYTHON_OLDEST = 8, // Minor versions of Python 3.
	TK_PYTHON_NEWEST = 14,
};

struct tk_python_layout {
	uint8_t minor;
	bool free_threaded;
	struct {
		uint16_t finalizing, interpreters, main_thread, gil;
	} runtime; // _PyRuntimeState
	struct {
		uint16_t next, threads, modules, gil;
	} interpreter; // PyInterpreterState
	struct {
		uint16_t holder, locked;
	} gil; // struct _gil_runtime_state
	struct {
		uint16_t next, interpreter, id, pthread, tid, frame, cframe, exception, chunk,
			state;
		uint16_t task, tasks;
	} thread; // PyThreadState
	struct {
		uint16_t frame, previous;
	} cframe; // _PyCFrame, which the interpreter keeps on the C stack in 3.11 and 3.12.
	struct {
		uint16_t previous, code, instruction, owner, generator, bytecode_copy;
		uint16_t locals, stack, stack_top;
	} frame; // PyFrameObject, and from 3.11 _PyInterpreterFrame.
	struct {
		uint16_t frame, exception, state;
	} generator; // PyGenObject, which coroutines share.
	struct {
		uint16_t name, file, flags, first_line, lines, version, bytecode, bytecode_copies;
	} code; // PyCodeObject
	struct {
		uint16_t size;
	} object; // PyObject
	struct {
		uint16_t ascii, compact, kind_shift;
	} string;
	struct {
		uint16_t shared_keys;
	} type; // PyHeapTypeObject
	struct {
		uint16_t coroutine, node;
	} task; // _asyncio.Task, which is in no header.
	struct {
		uint16_t interpreter_next, interpreter_threads, interpreter_modules,
			interpreter_gil;
		uint16_t thread_frame, code_bytecode;
	} debug; // _Py_DebugOffsets, in which 3.13 and later give some of the above.
};

// NULL if there is no such version.
const struct tk_python_layout *tk_python_layout(unsigned minor, bool free_threaded);
