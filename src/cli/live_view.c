// record --view: runs `tokay view` on the recording while that is made.
#include "cli/live_view.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/log.h"

// The URL goes to standard error, since standard output is the program's.
static _Noreturn void become_viewer(int socket)
{
	char path[PATH_MAX] = "";
	char *option = "--" TK_UNTIL_EOF_OPTION;
	setsid();
	if (dup2(socket, STDIN_FILENO) >= 0 && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0 &&
	    read(STDIN_FILENO, path, sizeof path - 1) > 0)
		execv("/proc/self/exe", (char *[]){"tokay", "view", option, "--", path, NULL});
	_exit(1);
}

struct tokay_error *tk_live_view_start(struct tk_live_view *view)
{
	int sockets[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return tk_error_os(errno, NULL, "cannot start the viewer");
	*view = (struct tk_live_view){true, sockets[0]};
	TK_AUTO(close) int other = sockets[1];
	// The viewer's parent exits at once, so that tokay never waits for the viewer as a child.
	pid_t parent = fork();
	if (parent < 0)
		return tk_error_os(errno, NULL, "cannot start the viewer");
	if (!parent) {
		close(view->socket);
		if (!fork())
			become_viewer(other);
		_exit(0);
	}
	waitpid(parent, NULL, 0);
	return NULL;
}

void tk_live_view_show(struct tk_live_view *view, const char *path)
{
	if (!view->started || (path && send(view->socket, path, strlen(path), MSG_NOSIGNAL) > 0))
		return;
	tk_log(TK_LOG_WARNING, "--view: %s",
	       path ? "the viewer could not start"
		    : "the recording goes to no file that can be shown");
	tk_live_view_release(view);
}

void tk_live_view_wait(const struct tk_live_view *view)
{
	struct pollfd ends[] = {{view->socket, POLLIN}, {-1, POLLIN}};
	if (!view->started || poll(ends, 1, 0))
		return;
	sigset_t stop, before;
	sigemptyset(&stop);
	sigaddset(&stop, SIGINT);
	sigaddset(&stop, SIGTERM);
	sigprocmask(SIG_BLOCK, &stop, &before);
	TK_AUTO(close) int signals = ends[1].fd = signalfd(-1, &stop, SFD_CLOEXEC);
	tk_log(TK_LOG_NOTE, "the recording has ended; the viewer runs until Ctrl-C");
	while (signals >= 0 && poll(ends, TK_COUNT(ends), -1) < 0 && errno == EINTR)
		continue;
	// The signal is taken, so that tokay still ends as the program did.
	if (ends[1].revents)
		sigwait(&stop, &(int){0});
	sigprocmask(SIG_SETMASK, &before, NULL);
}

void tk_live_view_release(struct tk_live_view *view)
{
	if (view->started) {
		// A process that tokay has forked may still hold the descriptor.
		shutdown(view->socket, SHUT_RDWR);
		close(view->socket);
	}
	*view = (struct tk_live_view){0};
}
