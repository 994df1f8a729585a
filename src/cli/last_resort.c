// After a fatal failure, replaces tokay by a fresh one that only waits for the command.
//
// Nothing in the failed one can be trusted. exec ends its threads, closes its perf events, lets go
// of what it traces and frees its memory, as its death would, but keeps its children and signals.
#include "cli/last_resort.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "record/command/child.h"

static struct {
	pid_t own_pid;
	pid_t command;
	siginfo_t end; // The command's, once `si_pid` is set.
	char option[48];
	bool keeps_signals;
	bool is_complete;
	bool may_exit;
	const char *_Atomic cause;
} state;

static void say(const char *cause)
{
	char line[160];
	char *end = stpcpy(stpcpy(line, "tokay: warning: "), cause);
	end = stpcpy(end, state.is_complete ? "; the recording is complete\n"
					    : "; the recording stops there\n");
	(void)!write(STDERR_FILENO, line, (size_t)(end - line));
}

static _Noreturn void give_up(const char *cause)
{
	atomic_compare_exchange_strong(&state.cause, &(const char *){NULL}, cause);
	// The thread that survives exec must not be the tracer.
	while (gettid() != getpid()) {
		tgkill(getpid(), getpid(), SIGILL);
		pause();
	}
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	say(state.cause);
	if (state.end.si_code == CLD_EXITED)
		_exit(state.end.si_status);
	if (state.end.si_pid) {
		tk_die_of_signal(state.end.si_status);
		_exit(128 + state.end.si_status);
	}
	execv("/proc/self/exe", (char *[]){"tokay", "record", state.option,
					   state.keeps_signals ? "--paused" : NULL, NULL});
	_exit(1);
}

static void on_fault(int number)
{
	// The recorder's own children inherit this handler.
	if (getpid() != state.own_pid) {
		tk_die_of_signal(number);
		_exit(1);
	}
	give_up("tokay has crashed");
}

static void on_out_of_memory(void)
{
	give_up("out of memory");
}

// libdw calls exit when it has no memory.
static void on_exit_call(void)
{
	if (!state.may_exit)
		give_up("a library that tokay uses has given up");
}

void tk_last_resort_arm(pid_t command)
{
	state.own_pid = getpid();
	state.command = command;
	snprintf(state.option, sizeof state.option, "--" TK_STAND_IN_OPTION "=%d", command);
	tk_on_out_of_memory(on_out_of_memory);
	atexit(on_exit_call);
	static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGABRT};
	for (size_t i = 0; i < TK_COUNT(faults); i++) {
		// A sanitizer's handler stays, as does that of symbols/guard.h.
		struct sigaction old;
		if (!sigaction(faults[i], NULL, &old) && !(old.sa_flags & SA_SIGINFO))
			sigaction(faults[i], &(struct sigaction){.sa_handler = on_fault}, NULL);
	}
	sigset_t only;
	sigemptyset(&only);
	sigaddset(&only, SIGILL);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
}

void tk_last_resort_keep_signals(void)
{
	state.keeps_signals = true;
}

void tk_last_resort_note_exit(pid_t pid)
{
	if (pid == state.command && !state.end.si_pid)
		waitid(P_PID, (id_t)pid, &state.end, WEXITED | WNOHANG | WNOWAIT);
}

void tk_last_resort_note_complete(void)
{
	state.is_complete = true;
}

void tk_last_resort_allow_exit(void)
{
	state.may_exit = true;
}
