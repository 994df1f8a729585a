// Hides the agent's signals from a program that traces its own children or siblings.
//
// A process that asks to be traced withdraws first. One that is attached to cannot know, and has
// samples until the recorder sees its tracer. The tracer's waits pass over those stops.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "agent/system/cpu.h"

// The program is making this ptrace request.
void tk_tracer_note_request(long request, pid_t tid);

// These take the results of wait4 and of waitid. If the program's tracee has stopped for a sample's
// signal, they resume it without that signal, and return true.
bool tk_tracer_skip_status(pid_t found, const int *status);
bool tk_tracer_skip_info(int result, const siginfo_t *info);

// For wait4 and waitid. libc's own are cancellation points, so hooks/children.c has those.
bool tk_tracer_intercept_wait(struct tk_syscall *call);
