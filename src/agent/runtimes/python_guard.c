// Stands between Python and its trampolines, as a frame evaluator (PEP 523).
#include "agent/runtimes/python_guard.h"

#include <string.h>

#include "agent/runtimes/perf_map.h"
#include "agent/session/thread.h"
#include "agent/system/cpu.h"
#include "agent/system/symbols.h"

enum {
	// Some 250 Python calls. Python 3.12.0 refuses to go much more than twice as deep in C.
	MOST_STACK_BYTES = 128 << 10,
	STACK_SHARE = 4,
};

typedef void *evaluator(void *thread, void *frame, int throws);

// PyMethodDef and PyCFunctionObject.
struct method {
	const char *name;
	void *(*call)(void *module, void *argument);
};

struct builtin {
	void *object[2];
	struct method *method;
};

static struct {
	void *(*main_interpreter)(void);
	void *(*current_interpreter)(void);
	evaluator *(*get_evaluator)(void *interpreter);
	void (*set_evaluator)(void *interpreter, evaluator *function);
	evaluator *plain;
	struct builtin *(*sys_object)(const char *name);
	void *(*function_of)(struct builtin *builtin);
} python;

static evaluator *with_trampolines;
static void *(*activate)(void *module, void *argument);
static bool is_raised, is_dismissed, has_gone_deep;

bool tk_python_guard_load(void)
{
	return (python.main_interpreter = tk_symbol_next("PyInterpreterState_Main")) &&
	       (python.current_interpreter = tk_symbol_next("PyInterpreterState_Get")) &&
	       (python.get_evaluator = tk_symbol_next("_PyInterpreterState_GetEvalFrameFunc")) &&
	       (python.set_evaluator = tk_symbol_next("_PyInterpreterState_SetEvalFrameFunc")) &&
	       (python.plain = tk_symbol_next("_PyEval_EvalFrameDefault")) &&
	       (python.sys_object = tk_symbol_next("PySys_GetObject")) &&
	       (python.function_of = tk_symbol_next("PyCFunction_GetFunction"));
}

// Another evaluator, such as a debugger's, is left alone.
static void replace(evaluator *old, evaluator *new)
{
	void *interpreter = python.main_interpreter();
	if (interpreter && python.get_evaluator(interpreter) == old)
		python.set_evaluator(interpreter, new);
}

static bool is_deep(void)
{
	static __thread uintptr_t highest __attribute__((tls_model("initial-exec")));
	uintptr_t sp = tk_stack_pointer(), most = MOST_STACK_BYTES;
	highest = TK_MAX(highest, sp);
	const struct tk_agent_thread *thread = tk_this_thread;
	if (thread && thread->stack_high)
		most = TK_MIN(most, (thread->stack_high - thread->stack_low) / STACK_SHARE);
	return highest - sp > most;
}

static void *evaluate(void *thread, void *frame, int throws)
{
	if (TK_LIKELY(!is_deep()))
		return with_trampolines(thread, frame, throws);
	if (!has_gone_deep)
		tk_perf_map_note(TK_CODE_DEEP_PYTHON, 0, "");
	has_gone_deep = true;
	replace(evaluate, python.plain);
	void *result = python.plain(thread, frame, throws);
	if (is_raised)
		replace(python.plain, evaluate);
	return result;
}

void tk_python_guard_lower(void)
{
	if (is_raised)
		replace(evaluate, with_trampolines);
	is_raised = false;
}

void tk_python_guard_end(void)
{
	if (is_raised)
		replace(evaluate, python.plain);
	is_raised = false;
}

// It would refuse to replace the guard. From here on, trampolines are the program's own business.
static void *activate_for_program(void *module, void *argument)
{
	tk_python_guard_lower();
	is_dismissed = true;
	tk_perf_map_keep_file();
	return activate(module, argument);
}

static void watch_for_activation(void)
{
	static const char name[] = "activate_stack_trampoline";
	struct builtin *builtin = python.sys_object(name);
	if (builtin && !strcmp(builtin->method->name, name) &&
	    (void *)builtin->method->call == python.function_of(builtin)) {
		activate = builtin->method->call;
		builtin->method->call = activate_for_program;
	}
}

void tk_python_guard_raise(void)
{
	if (is_raised || is_dismissed || python.current_interpreter() != python.main_interpreter())
		return;
	if (!with_trampolines) {
		with_trampolines = python.get_evaluator(python.main_interpreter());
		watch_for_activation();
	}
	replace(with_trampolines, evaluate);
	is_raised = true;
}
