// Takes the agent's signals out of a process that could no longer bear them. The recorder then
// samples it from outside. All of these need a work stack, or the agent's signal handler.
#pragma once

#include <stdbool.h>

#include "wire/obstacle.h"

// Once it returns, no signal of the agent's will come, the program has its own handlers, and the
// agent makes no more system calls. Labels and markers go on in the threads that it knows.
void tk_withdraw(enum tk_obstacle obstacle);

// The same for tk_on_work_stack(), with the obstacle as its argument. It does nothing in a child of
// vfork.
void tk_withdraw_own_process(void *obstacle);

// A tracer is told of every signal. gdb passes the tick's on in silence, as it is one of glibc's.
enum tk_tracer {
	TK_TRACER_NONE,
	TK_TRACER_GDB,
	TK_TRACER_OTHER,
};

enum tk_tracer tk_find_tracer(void);

bool tk_tracer_rules_out_ticks(enum tk_tracer tracer);
