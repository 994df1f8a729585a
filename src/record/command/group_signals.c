// A process that only notes which signals reach its group.
#include "record/command/group_signals.h"

#include "process/seccomp.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	PATIENCE_MS = 1000,
};

// The kernel signals a group's newest members first, so this has the signal before tokay asks.
static _Noreturn void answer_questions(int fd)
{
	// `pkill tokay` must not look like a signal to the group.
	prctl(PR_SET_NAME, "signal-monitor");
	dup2(fd, 0);
	tk_optional_syscall(SYS_close_range, 1, ~0U, 0);
	for (char number; read(0, &number, 1) == 1;) {
		sigset_t only;
		sigemptyset(&only);
		sigaddset(&only, number);
		char saw = (char)(sigtimedwait(&only, NULL, &(struct timespec){0}) == number);
		if (write(0, &saw, 1) != 1)
			break;
	}
	_exit(0);
}

void tk_group_signals_start(struct tk_group_signals *monitor)
{
	int ends[2];
	*monitor = (struct tk_group_signals){0};
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return;
	pid_t pid = fork();
	if (!pid) {
		close(ends[0]);
		answer_questions(ends[1]);
	}
	close(ends[1]);
	if (pid > 0)
		*monitor = (struct tk_group_signals){.pid = pid, .fd = ends[0]};
	else
		close(ends[0]);
}

void tk_group_signals_stop(struct tk_group_signals *monitor)
{
	if (!monitor->pid)
		return;
	close(monitor->fd);
	kill(monitor->pid, SIGKILL);
	waitpid(monitor->pid, NULL, 0);
	monitor->pid = 0;
}

bool tk_group_signals_saw(const struct tk_group_signals *monitor, int number)
{
	char byte = (char)number;
	return monitor->pid && send(monitor->fd, &byte, 1, MSG_NOSIGNAL) == 1 &&
	       poll(&(struct pollfd){.fd = monitor->fd, .events = POLLIN}, 1, PATIENCE_MS) == 1 &&
	       read(monitor->fd, &byte, 1) == 1 && byte;
}
