// Follows processes that have no agent: those attached to, those that cannot take one, and all that
// they start. Their running threads are sampled by perf events or, on request, by ptrace. With
// neither, they still have their threads, CPU totals and waits.
#pragma once

#include "record/recording.h"
#include "wire/message.h"

// It opens nothing until there is a process to follow.
void tk_outside_create(struct tk_recording *recording, bool uses_ptrace, uint32_t stack_bytes);
// Tells what was missed. All processes must have ended.
void tk_outside_destroy(struct tk_recording *recording);

// Fails, with advice, unless perf events can sample from outside.
TK_MUST_USE struct tokay_error *tk_outside_check_perf(struct tk_recording *recording);

// Follows a process that is running already, and the children that it starts from now on.
TK_MUST_USE struct tokay_error *tk_outside_attach(struct tk_recording *recording, pid_t pid);

// The process has said that it runs a program without the agent, or is about to. `reason` is a
// clause that lasts, such as "it is statically linked", or NULL if the user chose so.
void tk_outside_expect(struct tk_recording *recording, struct tk_recorded_process *process,
		       const struct tk_message *message, const char *reason);

// Call it after the clocks of threads were read, and before their ledgers are settled.
void tk_outside_step(struct tk_recording *recording);

// The process with this id that is followed, or is about to be, or NULL.
struct tk_recorded_process *tk_outside_find(struct tk_recording *recording, pid_t pid);

// Lets go of a process, if it is followed, because it ends or has got an agent. Returns when its
// last thread exited, or TK_NO_TIME.
int64_t tk_outside_leave(struct tk_recording *recording, struct tk_recorded_process *process);

// Call it when the profile's tables have been emptied.
void tk_outside_forget_rows(struct tk_recording *recording);
