// Runs the command, and stays out of its way: it keeps its terminal, streams and signals, and
// whatever is done to tokay in its place reaches it once.
#pragma once

#include <signal.h>

#include "base/error.h"
#include "wire/message.h"

struct tk_child;

// Takes over this process's signals. Call it before any thread starts.
// With an empty `argv` there is no child: it has "ended" once tokay is told to stop.
// With `waits_for_orphans`, the child has not ended until all its descendants have.
TK_MUST_USE struct tokay_error *tk_child_create(char *const *argv, bool waits_for_orphans,
						struct tk_child **out);
// The same for a child that was started before an exec of tokay.
TK_MUST_USE struct tokay_error *tk_child_adopt(pid_t pid, struct tk_child **out);
// Gives the signals back.
void tk_child_destroy(struct tk_child *child);
TK_DEFINE_AUTO(child, struct tk_child)

struct tk_launch {
	const struct tk_settings *settings;
	bool without_agent;
	// The child has been forked, and is held until this returns. `program` describes it as a
	// TK_MESSAGE_UNSAMPLED would.
	void (*forked)(void *context, const struct tk_message *program, bool expects_agent);
	// The child, or an orphan that tokay has adopted, has exited and is about to be reaped.
	// `cpu_ns` includes the children that it has reaped itself.
	void (*exited)(void *context, pid_t pid, int64_t cpu_ns);
	void *context;
};

// Starts it, with the agent if it can take one. After an error, the status is 126 or 127.
TK_MUST_USE struct tokay_error *tk_child_start(struct tk_child *child,
					       const struct tk_launch *launch);

// Waits until `wake_fd`, which may be -1, is readable, and at most `timeout_ms` unless that is
// negative. Returns whether it has ended.
bool tk_child_wait(struct tk_child *child, int wake_fd, int timeout_ms);

// These signals are not passed on if they are sent to tokay alone, but kept for the caller.
void tk_child_keep_signals(struct tk_child *child, sigset_t kept);
// The next that a wait has kept, or 0.
int tk_child_take_signal(struct tk_child *child);

// Collects it. Until then its CPU clock can still be read. As a shell would: 128+N for signal N.
int tk_child_status(struct tk_child *child);
// After tk_child_status(): the signal that ended it, or 0.
int tk_child_fatal_signal(const struct tk_child *child);

// Ends tokay by that signal, with no core dump, so that its parent sees what the command's would
// have seen. It returns only in process 1 of a pid namespace, which cannot signal itself.
void tk_die_of_signal(int number);
