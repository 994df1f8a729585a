// A process that only notes which signals reach its group.
#include "record/command/group_signals.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "process/seccomp.h"

enum {
	PATIENCE_MS = 1000,
};

// The kernel signals a group's newest members first, so this has the signal before tokay asks.
static _Noreturn void answer_questions(int questions, int answers)
{
	// `pkill tokay` must not look like a signal to the group.
	prctl(PR_SET_NAME, "signal-monitor");
	dup2(questions, 0);
	dup2(answers, 1);
	tk_optional_syscall(SYS_close_range, 2, ~0U, 0);
	for (char number; read(0, &number, 1) == 1;) {
		sigset_t only;
		sigemptyset(&only);
		sigaddset(&only, number);
		char saw = (char)(sigtimedwait(&only, NULL, &(struct timespec){0}) == number);
		if (write(1, &saw, 1) != 1)
			break;
	}
	_exit(0);
}

// It uses pipes, as a sandbox may forbid sockets.
void tk_group_signals_start(struct tk_group_signals *monitor)
{
	// The answer is kept, so that the monitor need not find it out too.
	tk_seccomp_forbidden_calls();
	int questions[2] = {-1, -1}, answers[2] = {-1, -1};
	pid_t pid = pipe2(questions, O_CLOEXEC) || pipe2(answers, O_CLOEXEC) ? -1 : fork();
	if (!pid) {
		close(questions[1]);
		answer_questions(questions[0], answers[1]);
	}
	*monitor = (struct tk_group_signals){TK_MAX(pid, 0), questions[1], answers[0]};
	tk_auto_close(&questions[0]);
	tk_auto_close(&answers[1]);
	if (pid < 0) {
		tk_auto_close(&questions[1]);
		tk_auto_close(&answers[0]);
	}
}

void tk_group_signals_stop(struct tk_group_signals *monitor)
{
	if (!monitor->pid)
		return;
	close(monitor->questions);
	close(monitor->answers);
	kill(monitor->pid, SIGKILL);
	waitpid(monitor->pid, NULL, 0);
	monitor->pid = 0;
}

bool tk_group_signals_saw(const struct tk_group_signals *monitor, int number)
{
	char byte = (char)number;
	return monitor->pid && write(monitor->questions, &byte, 1) == 1 &&
	       poll(&(struct pollfd){.fd = monitor->answers, .events = POLLIN}, 1, PATIENCE_MS) ==
		       1 &&
	       read(monitor->answers, &byte, 1) == 1 && byte;
}
