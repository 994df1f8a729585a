// Recognises a CPython and its version, from the symbols that it exports for extension modules.
#include <pthread.h>
#include <string.h>

#include "runtimes/python/cpu.h"
#include "runtimes/python/objects.h"
#include "runtimes/python/snapshot.h"
#include "runtimes/python/suspended_tasks.h"
#include "runtimes/python/threads.h"
#include "runtimes/python/walk.h"

// PY_VERSION_HEX.
#define VERSION(major, minor) ((major) << 24 | (minor) << 16)

enum {
	FINAL_RELEASE = 0xf0,
	GIL_BYTES = 32 + 2 * (sizeof(pthread_cond_t) + sizeof(pthread_mutex_t)),
};

// Py_Version came in 3.11. An earlier version is told by a symbol that it was the first to have.
static const struct {
	char symbol[32];
	uint32_t version;
} first_symbols[] = {
	{"Py_IsNone", VERSION(3, 10)},      {"PyFrame_GetCode", VERSION(3, 9)},
	{"PyConfig_Clear", VERSION(3, 8)},  {"PyContextVar_New", VERSION(3, 7)},
	{"PyAsyncGen_Type", VERSION(3, 6)}, {"PyCoro_Type", VERSION(3, 5)},
	{"PyString_Type", VERSION(2, 7)},
};

TK_SIGSAFE static uint32_t read_version(const struct tk_python_reader *reader)
{
	struct tk_runtime *runtime = &reader->python->runtime;
	uint64_t address = tk_runtime_symbol(runtime, "Py_Version");
	if (address)
		return (uint32_t)tk_python_static_word(reader, address);
	for (size_t i = 0; i < TK_COUNT(first_symbols); i++)
		if (tk_runtime_symbol(runtime, first_symbols[i].symbol))
			return first_symbols[i].version | FINAL_RELEASE;
	return VERSION(3, 4);
}

TK_SIGSAFE static enum tk_runtime_state refuse(struct tk_runtime *runtime, const char *reason)
{
	tk_runtime_append(runtime->problem, sizeof runtime->problem, "it is Python ");
	tk_runtime_append(runtime->problem, sizeof runtime->problem, runtime->version);
	tk_runtime_append(runtime->problem, sizeof runtime->problem, reason);
	return TK_RUNTIME_UNSUPPORTED;
}

TK_INLINE void take_offset(const struct tk_python_reader *reader, unsigned at, uint16_t *offset)
{
	*offset = (uint16_t)tk_python_static_word(reader, reader->python->state + at);
}

// From 3.13, _PyRuntime begins with a table of offsets. Those in the large structures, which a
// build's options can move, are taken from it. Two of the others show that the table fits.
TK_SIGSAFE static bool read_debug_offsets(const struct tk_python_reader *reader)
{
	struct tk_python_layout *layout = &reader->python->layout;
	take_offset(reader, layout->debug.interpreter_next, &layout->interpreter.next);
	take_offset(reader, layout->debug.interpreter_threads, &layout->interpreter.threads);
	take_offset(reader, layout->debug.interpreter_modules, &layout->interpreter.modules);
	take_offset(reader, layout->debug.interpreter_gil, &layout->interpreter.gil);
	uint16_t frame, chunk, bytecode;
	take_offset(reader, layout->debug.thread_frame, &frame);
	take_offset(reader, layout->debug.thread_frame + 24U, &chunk);
	take_offset(reader, layout->debug.code_bytecode, &bytecode);
	return frame == layout->thread.frame && chunk == layout->thread.chunk &&
	       bytecode == layout->code.bytecode;
}

TK_SIGSAFE static bool find_evaluator(const struct tk_python_reader *reader)
{
	struct tk_python *python = reader->python;
	uint64_t size, start = tk_exported_symbol_with_size(reader->memory, &python->runtime.binary,
							    "_PyEval_EvalFrameDefault", &size);
	python->evaluator = (struct tk_address_range){start, start + size};
	if (start < python->runtime.binary.start || size > python->runtime.binary.end - start)
		return false;
	python->cold_address = tk_python_find_cold_address(reader);
	return size;
}

// From 3.12 the GIL is in the main interpreter's state, which is itself in _PyRuntime.
TK_SIGSAFE static uint64_t find_gil(const struct tk_python_reader *reader)
{
	const struct tk_python *python = reader->python;
	const struct tk_python_layout *layout = &python->layout;
	if (layout->runtime.gil)
		return python->state + layout->runtime.gil;
	uint64_t main = tk_python_word(reader, python->state + layout->runtime.interpreters + 8);
	uint64_t gil = main ? tk_python_word(reader, main + layout->interpreter.gil) : 0;
	const struct tk_runtime_binary *binary = &python->runtime.binary;
	return gil >= binary->image_start && gil < binary->image_end - GIL_BYTES ? gil : 0;
}

TK_SIGSAFE static enum tk_runtime_state open_python(struct tk_runtime *runtime)
{
	struct tk_python *python = (struct tk_python *)runtime;
	const struct tk_python_reader reader = {python, runtime->memory};
	uint32_t version = read_version(&reader);
	unsigned major = version >> 24, minor = version >> 16 & 0xff;
	runtime->version[0] = 0;
	tk_runtime_append_number(runtime->version, sizeof runtime->version, major);
	tk_runtime_append(runtime->version, sizeof runtime->version, ".");
	tk_runtime_append_number(runtime->version, sizeof runtime->version, minor);

	bool free_threaded = tk_runtime_symbol(runtime, "_Py_DecRefShared");
	const struct tk_python_layout *layout = tk_python_layout(minor, free_threaded);
	if (major != 3 || !layout)
		return refuse(runtime, ", and tokay reads 3.8 to 3.14");
	// The layout is settled by the first release candidate.
	if ((version & 0xf0) < 0xc0)
		return refuse(runtime, " from before its release");
	python->layout = *layout;
	python->unlinks_late = minor == 11 && !(version & 0xff00);
	python->state = tk_runtime_symbol(runtime, "_PyRuntime");
	uint64_t own_thread = tk_runtime_symbol(runtime, "PyGILState_GetThisThreadState");
	if (runtime->memory->is_own)
		python->own_thread = (uint64_t(*)(void))own_thread;
	if (!python->state || !own_thread)
		return refuse(runtime, ", and does not export _PyRuntime");
	if (!tk_python_static_word(&reader, python->state + layout->runtime.interpreters) ||
	    !(python->gil = find_gil(&reader)))
		return TK_RUNTIME_LATER;

	if ((minor >= 13 && !read_debug_offsets(&reader)) || !find_evaluator(&reader) ||
	    tk_python_classify(&reader, tk_runtime_symbol(runtime, "PyCode_Type")) !=
		    TK_PYTHON_CODE)
		return refuse(runtime, ", built with options that change its structures");
	runtime->lock = (struct tk_runtime_lock){python->gil, GIL_BYTES + (free_threaded ? 8 : 0)};
	return TK_RUNTIME_READY;
}

const struct tk_runtime_kind tk_runtime_python = {
	.name = "Python",
	.language = "Python",
	.symbol = "Py_GetVersion",
	.file_prefix = "libpython",
	.size = sizeof(struct tk_python),
	.only_inserts = true,
	.is_script = true,
	.open = open_python,
	.start = tk_python_walk_start,
	.next = tk_python_walk_next,
	.take_snapshot = tk_python_take_snapshot,
	.lock_name = "GIL",
	.find_lock_holder = tk_python_find_gil_holder,
	.sample_tasks = tk_python_sample_tasks,
	.tasks_thread_name = "(asyncio tasks)",
};
