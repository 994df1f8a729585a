// Starts the command, and passes on signals and job control.
#include "record/command/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "process/clock.h"
#include "record/command/group_signals.h"
#include "record/sources/agent/agent_path.h"
#include "wire/message.h"
#include "wire/program.h"

struct tk_child {
	char *const *argv;
	bool waits_for_orphans;
	pid_t pid; // 0 before it starts and once it is collected.
	bool ended;
	struct tk_launch launch;
	bool had_children; // From before an exec of tokay. They are none of the command's.
	bool has_news;     // Some child may have stopped or exited.
	bool interrupted;  // Told to stop waiting for its orphans.
	int status;
	int fatal_signal;

	sigset_t original_mask;
	struct sigaction original_child_action;
	int signal_fd;
	struct tk_group_signals group_signals;
	bool asked_to_stop;
	sigset_t kept;
	sigset_t kept_pending;
};

struct tokay_error *tk_child_create(char *const *argv, bool waits_for_orphans,
				    struct tk_child **out)
{
	struct tk_child *child = *out = TK_NEW(struct tk_child, 1);
	child->argv = argv;
	child->waits_for_orphans = waits_for_orphans;
	child->ended = !*argv;

	sigset_t taken;
	sigfillset(&taken);
	static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
	for (size_t i = 0; i < TK_COUNT(faults); i++)
		sigdelset(&taken, faults[i]);
	// Under nohup, with no child to pass it to, a hang-up means nothing.
	struct sigaction hang_up;
	if (!*argv && !sigaction(SIGHUP, NULL, &hang_up) && hang_up.sa_handler == SIG_IGN)
		sigdelset(&taken, SIGHUP);
	sigprocmask(SIG_BLOCK, &taken, &child->original_mask);
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL},
		  &child->original_child_action);
	child->had_children = !waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT);
	if (*argv)
		tk_group_signals_start(&child->group_signals);
	if (waits_for_orphans)
		prctl(PR_SET_CHILD_SUBREAPER, 1);
	child->signal_fd = signalfd(-1, &taken, SFD_NONBLOCK | SFD_CLOEXEC);
	return child->signal_fd < 0 ? tk_error_os(errno, NULL, "cannot watch signals") : NULL;
}

static void ignore_exit(void *context, pid_t pid, int64_t cpu_ns)
{
}

struct tokay_error *tk_child_adopt(pid_t pid, struct tk_child **out)
{
	static char *const argv[] = {"the command", NULL};
	TK_TRY(tk_child_create(argv, false, out));
	(*out)->pid = pid;
	(*out)->launch.exited = ignore_exit;
	(*out)->has_news = true;
	return NULL;
}

void tk_child_destroy(struct tk_child *child)
{
	if (!child)
		return;
	tk_group_signals_stop(&child->group_signals);
	// What is pending was meant for the program, or came from a write that has already failed.
	for (struct signalfd_siginfo info; read(child->signal_fd, &info, sizeof info) > 0;)
		continue;
	tk_auto_close(&child->signal_fd);
	sigprocmask(SIG_SETMASK, &child->original_mask, NULL);
	free(child);
}

static void announce(const struct tk_child *child, const char *path, enum tk_obstacle obstacle)
{
	struct tk_message program = {
		.time_ns = (uint64_t)tk_monotonic_ns(),
		.pid = child->pid,
		.obstacle = obstacle,
	};
	memcpy(program.path, path, strnlen(path, sizeof program.path - 1));
	tk_message_set_command(&program, child->argv);
	child->launch.forked(child->launch.context, &program,
			     !obstacle && !child->launch.without_agent);
}

// Returns 0, or why exec failed.
static int spawn(struct tk_child *child, const char *path, enum tk_obstacle obstacle,
		 char *const *envp)
{
	// The child waits for the first to be closed, and answers on the second only if exec fails.
	// They are pipes, as a sandbox may forbid sockets.
	int gate[2], report[2];
	if (pipe2(gate, O_CLOEXEC))
		return errno;
	int failure = pipe2(report, O_CLOEXEC) ? errno : 0;
	if (failure) {
		close(gate[0]);
		close(gate[1]);
		return failure;
	}
	child->pid = fork();
	if (!child->pid) {
		close(gate[1]);
		while (read(gate[0], &failure, 1) > 0)
			continue;
		sigaction(SIGCHLD, &child->original_child_action, NULL);
		sigprocmask(SIG_SETMASK, &child->original_mask, NULL);
		// execvpe runs a script that has no #! line with the shell.
		execvpe(path, child->argv, envp);
		_exit(write(report[1], &errno, sizeof errno) < 0 ? 126 : 127);
	}
	if (child->pid < 0)
		failure = errno;
	close(gate[0]);
	close(report[1]);
	if (child->pid > 0)
		announce(child, path, obstacle);
	close(gate[1]);
	if (child->pid > 0 && read(report[0], &failure, sizeof failure) > 0)
		waitpid(child->pid, NULL, 0);
	close(report[0]);
	if (failure)
		child->pid = 0;
	return failure;
}

static struct tokay_error *cannot_run(struct tk_child *child, int failure, bool found)
{
	const char *name = child->argv[0];
	child->status = failure == ENOENT ? 127 : 126;
	if (failure == ENOENT && found)
		return tk_error("%s: cannot run: its interpreter or loader is missing", name);
	if (failure != ENOENT || strchr(name, '/'))
		return tk_error_os(failure, name, "cannot run");
	if (!access(name, F_OK))
		return tk_error("%s: command not found; the one in this folder is ./%s", name,
				name);
	if (strchr(name, ' '))
		return tk_error("%s: command not found; leave out the quotes, or give it to sh -c",
				name);
	return tk_error("%s: command not found", name);
}

struct tokay_error *tk_child_start(struct tk_child *child, const struct tk_launch *launch)
{
	child->launch = *launch;
	char path[PATH_MAX];
	if (!tk_program_find(child->argv[0], path))
		return cannot_run(child, errno, false);
	TK_AUTO(free) char *agent = NULL;
	if (!launch->without_agent)
		TK_TRY(tk_preloadable_agent(&agent));

	enum tk_obstacle obstacle =
		agent ? tk_launch_obstacle(path, child->argv, environ, agent) : TK_OBSTACLE_NONE;
	if (agent && !obstacle && !tk_calls_allow_sessions(&launch->settings->forbidden_calls))
		obstacle = TK_OBSTACLE_SECCOMP;
	size_t room_size = obstacle || !agent ? 0 : tk_settings_room(environ, agent);
	TK_AUTO(free) char **room = TK_NEW(char *, room_size);
	int failure = spawn(child, path, obstacle,
			    room_size ? tk_settings_inject(environ, agent, launch->settings, room)
				      : environ);
	return failure ? cannot_run(child, failure, true) : NULL;
}

static bool is_stop(int number)
{
	return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static bool is_in_foreground(void)
{
	TK_AUTO(close) int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return terminal >= 0 && tcgetpgrp(terminal) == getpgrp();
}

// The shell takes the terminal back only when its own child stops. If someone else has stopped the
// program, nobody would continue tokay.
static void follow_stop(struct tk_child *child, int number)
{
	if (!child->asked_to_stop && !(number == SIGTSTP && is_in_foreground()))
		return;
	child->asked_to_stop = false;
	number = is_stop(number) ? number : SIGTSTP;
	sigset_t only;
	sigemptyset(&only);
	sigaddset(&only, number);
	raise(number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	sigprocmask(SIG_BLOCK, &only, NULL);
}

static void pass_on(struct tk_child *child, const struct signalfd_siginfo *info)
{
	int number = (int)info->ssi_signo;
	child->has_news = true;
	if (number == SIGCHLD || info->ssi_pid == (uint32_t)getpid())
		return;
	if (is_stop(number) || number == SIGCONT)
		child->asked_to_stop = is_stop(number);
	bool reached_group = tk_group_signals_saw(&child->group_signals, number);
	if (sigismember(&child->kept, number) && !reached_group) {
		sigaddset(&child->kept_pending, number);
		return;
	}
	if (child->ended) {
		child->interrupted |= number == SIGINT || number == SIGTERM || number == SIGHUP ||
				      number == SIGQUIT;
		return;
	}
	// A signal that the program sends to its parent is not passed back to it.
	bool has_it = reached_group && (getpgid(child->pid) == getpgrp() || info->ssi_code > 0);
	if (child->pid > 0 && !has_it && info->ssi_pid != (uint32_t)child->pid)
		kill(child->pid, number);
}

// Finds a child that has exited, and leaves it to be reaped. The ptrace sampler's stops show here
// too, whatever is asked for. libc's waitid does not give the resource usage.
static bool peek(idtype_t type, pid_t pid, siginfo_t *info, int64_t *cpu_ns)
{
	struct rusage usage = {0};
	info->si_pid = 0;
	if (syscall(SYS_waitid, type, pid, info, WEXITED | WNOHANG | WNOWAIT | __WNOTHREAD, &usage))
		return false;
	*cpu_ns = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * TK_SECOND +
		  (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * TK_US;
	return true;
}

static void check_command(struct tk_child *child)
{
	siginfo_t info = {0};
	if (!waitid(P_PID, (id_t)child->pid, &info, WSTOPPED | WNOHANG | WNOWAIT) &&
	    info.si_code == CLD_STOPPED)
		follow_stop(child, info.si_status);
	int64_t cpu_ns = 0;
	child->ended = !peek(P_PID, child->pid, &info, &cpu_ns) ||
		       (info.si_pid && info.si_code != CLD_TRAPPED);
	if (child->ended)
		child->launch.exited(child->launch.context, child->pid, cpu_ns);
}

// Reaps the orphans that have exited. Returns whether any child is left.
static bool reap_orphans(struct tk_child *child)
{
	siginfo_t info;
	for (int64_t cpu_ns; peek(P_ALL, 0, &info, &cpu_ns);) {
		if (!info.si_pid)
			return true;
		// waitid keeps returning this child until it is reaped, which would hide the
		// others.
		if (info.si_code == CLD_TRAPPED || info.si_pid == child->pid) {
			child->has_news = true;
			return true;
		}
		if (info.si_pid == child->group_signals.pid) {
			tk_group_signals_stop(&child->group_signals);
			continue;
		}
		child->launch.exited(child->launch.context, info.si_pid,
				     child->had_children ? 0 : cpu_ns);
		waitpid(info.si_pid, NULL, 0);
	}
	return false;
}

bool tk_child_wait(struct tk_child *child, int wake_fd, int timeout_ms)
{
	struct pollfd fds[] = {{child->signal_fd, POLLIN}, {wake_fd, POLLIN}};
	if (poll(fds, TK_COUNT(fds), child->has_news && timeout_ms < 0 ? 1 : timeout_ms) > 0 &&
	    fds[0].revents)
		for (struct signalfd_siginfo info; read(child->signal_fd, &info, sizeof info) > 0;)
			pass_on(child, &info);
	// Under the ptrace sampler, a stop sends no SIGCHLD.
	if (!child->has_news && !child->asked_to_stop)
		return false;
	child->has_news = false;
	if (!*child->argv)
		return child->interrupted;
	if (!child->ended)
		check_command(child);
	if (child->ended && child->waits_for_orphans) {
		tk_group_signals_stop(&child->group_signals);
		tk_child_status(child);
	}
	bool has_children = reap_orphans(child);
	return child->ended && (!child->waits_for_orphans || !has_children || child->interrupted);
}

void tk_child_keep_signals(struct tk_child *child, sigset_t kept)
{
	child->kept = kept;
}

int tk_child_take_signal(struct tk_child *child)
{
	for (int number = 1; number < NSIG; number++) {
		if (sigismember(&child->kept_pending, number) == 1) {
			sigdelset(&child->kept_pending, number);
			return number;
		}
	}
	return 0;
}

int tk_child_status(struct tk_child *child)
{
	int status;
	if (child->pid && waitpid(child->pid, &status, 0) == child->pid) {
		child->fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
		child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	}
	child->pid = 0;
	return child->status;
}

int tk_child_fatal_signal(const struct tk_child *child)
{
	return child->fatal_signal;
}

void tk_die_of_signal(int number)
{
	// A core dump of tokay would replace the program's. RLIMIT_CORE does not stop one to a
	// pipe.
	prctl(PR_SET_DUMPABLE, 0);
	// libc refuses these calls for the two signals that it keeps for itself.
	uint64_t default_action[4] = {0}, only = UINT64_C(1) << (number - 1);
	syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof only);
	syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &only, NULL, sizeof only);
	kill(getpid(), number);
}
