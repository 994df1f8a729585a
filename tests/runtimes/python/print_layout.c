// Prints the offsets that src/runtimes/python/layouts.c must have, from a Python's own headers.
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_pystate.h>
#include <stddef.h>

#define MINOR PY_MINOR_VERSION
#if MINOR >= 9
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#endif
#if MINOR >= 11
#include <internal/pycore_frame.h>
#endif
#if MINOR >= 13
#include <internal/pycore_genobject.h>
#endif
#if MINOR >= 14
#include <internal/pycore_interpframe.h>
#endif

#define PUT(name, value) printf("%s %zu\n", #name, (size_t)(value))
#define AT(name, type, field) PUT(name, offsetof(type, field))

static void print_runtime(void)
{
	AT(runtime.interpreters, _PyRuntimeState, interpreters.head);
	AT(runtime.main_thread, _PyRuntimeState, main_thread);
	AT(interpreter.next, PyInterpreterState, next);
	AT(gil.holder, struct _gil_runtime_state, last_holder);
	AT(gil.locked, struct _gil_runtime_state, locked);
#if MINOR == 8
	AT(runtime.finalizing, _PyRuntimeState, finalizing);
#else
	AT(runtime.finalizing, _PyRuntimeState, _finalizing);
#endif
#if MINOR <= 10
	AT(interpreter.threads, PyInterpreterState, tstate_head);
#else
	AT(interpreter.threads, PyInterpreterState, threads.head);
#endif
#if MINOR <= 11
	AT(runtime.gil, _PyRuntimeState, ceval.gil);
	AT(interpreter.modules, PyInterpreterState, modules);
#else
	AT(interpreter.gil, PyInterpreterState, ceval.gil);
	AT(interpreter.modules, PyInterpreterState, imports.modules);
#endif
#if MINOR >= 13
	AT(debug.interpreter_next, _Py_DebugOffsets, interpreter_state.next);
	AT(debug.interpreter_threads, _Py_DebugOffsets, interpreter_state.threads_head);
	AT(debug.interpreter_modules, _Py_DebugOffsets, interpreter_state.imports_modules);
	AT(debug.interpreter_gil, _Py_DebugOffsets, interpreter_state.ceval_gil);
	AT(debug.thread_frame, _Py_DebugOffsets, thread_state.current_frame);
	AT(debug.code_bytecode, _Py_DebugOffsets, code_object.co_code_adaptive);
#endif
}

static void print_thread(void)
{
	AT(thread.next, PyThreadState, next);
	AT(thread.interpreter, PyThreadState, interp);
	AT(thread.id, PyThreadState, id);
	AT(thread.pthread, PyThreadState, thread_id);
#if MINOR <= 10
	AT(thread.frame, PyThreadState, frame);
#else
	AT(thread.tid, PyThreadState, native_thread_id);
	AT(thread.exception, PyThreadState, exc_info);
	AT(thread.chunk, PyThreadState, datastack_chunk);
#endif
#if MINOR == 11 || MINOR == 12
	AT(thread.cframe, PyThreadState, cframe);
	AT(cframe.previous, _PyCFrame, previous);
	AT(cframe.frame, _PyCFrame, current_frame);
#endif
#if MINOR >= 13
	AT(thread.frame, PyThreadState, current_frame);
	AT(thread.state, PyThreadState, state);
#endif
#if MINOR >= 14
	AT(thread.task, _PyThreadStateImpl, asyncio_running_task);
	AT(thread.tasks, _PyThreadStateImpl, asyncio_tasks_head);
#endif
}

static void print_frame(void)
{
#if MINOR <= 10
	AT(frame.previous, PyFrameObject, f_back);
	AT(frame.code, PyFrameObject, f_code);
	AT(frame.instruction, PyFrameObject, f_lasti);
	AT(frame.locals, PyFrameObject, f_localsplus);
	AT(frame.generator, PyFrameObject, f_gen);
	AT(generator.frame, PyGenObject, gi_frame);
#else
	AT(frame.previous, _PyInterpreterFrame, previous);
	AT(frame.owner, _PyInterpreterFrame, owner);
	AT(frame.locals, _PyInterpreterFrame, localsplus);
	AT(generator.frame, PyGenObject, gi_iframe);
	AT(generator.exception, PyGenObject, gi_exc_state);
	AT(generator.state, PyGenObject, gi_frame_state);
#endif
#if MINOR <= 9
	AT(frame.stack_top, PyFrameObject, f_stacktop);
#elif MINOR == 10
	AT(frame.stack_top, PyFrameObject, f_stackdepth);
	AT(frame.stack, PyFrameObject, f_valuestack);
#elif MINOR <= 13
	AT(frame.stack_top, _PyInterpreterFrame, stacktop);
#else
	AT(frame.stack_top, _PyInterpreterFrame, stackpointer);
#endif
#if MINOR == 11 || MINOR == 12
	AT(frame.code, _PyInterpreterFrame, f_code);
	AT(frame.instruction, _PyInterpreterFrame, prev_instr);
#elif MINOR >= 13
	AT(frame.code, _PyInterpreterFrame, f_executable);
	AT(frame.instruction, _PyInterpreterFrame, instr_ptr);
#endif
#if MINOR >= 14 && defined(Py_GIL_DISABLED)
	AT(frame.bytecode_copy, _PyInterpreterFrame, tlbc_index);
	AT(code.bytecode_copies, PyCodeObject, co_tlbc);
#endif
}

static void print_code(void)
{
	AT(code.file, PyCodeObject, co_filename);
	AT(code.flags, PyCodeObject, co_flags);
	AT(code.first_line, PyCodeObject, co_firstlineno);
#if MINOR <= 9
	AT(code.lines, PyCodeObject, co_lnotab);
#else
	AT(code.lines, PyCodeObject, co_linetable);
#endif
#if MINOR <= 10
	AT(code.name, PyCodeObject, co_name);
#else
	AT(code.name, PyCodeObject, co_qualname);
	AT(code.bytecode, PyCodeObject, co_code_adaptive);
#endif
#if MINOR >= 12
	AT(code.version, PyCodeObject, co_version);
#endif
}

static void print_objects(void)
{
	PUT(object.size, sizeof(PyObject));
	PUT(string.ascii, sizeof(PyASCIIObject));
	PUT(string.compact, sizeof(PyCompactUnicodeObject));
	AT(type.shared_keys, PyHeapTypeObject, ht_cached_keys);

	// The kind is a bit field, of which 1 is the least value.
	PyASCIIObject text = {.state.kind = 1};
	uint32_t state;
	memcpy(&state, &text.state, sizeof state);
	PUT(string.kind_shift, __builtin_ctz(state));
}

int main(void)
{
	print_runtime();
	print_thread();
	print_frame();
	print_code();
	print_objects();
}
