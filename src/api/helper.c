// Runs the recorder as a helper process.
//
// An intermediate process starts it. That one is cloned with no exit signal, so it sends no SIGCHLD
// and wait() does not see it. It exits at once and leaves the helper an orphan, unless the program
// is a subreaper and would inherit the helper: then it stays.
#include "api/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/error.h"
#include "api/installation.h"
#include "api/thread.h"
#include "wire/request.h"

enum {
	STACK_BYTES = 32 * 1024,
	FIXED_ARGUMENTS = 6,
	MOST_COMMAND_WORDS = 64,
	MOST_FDS_WITHOUT_CLOSE_RANGE = 64 * 1024,
};

// The two new processes share the program's memory, so they make only raw system calls.
struct launch {
	_Alignas(16) char stacks[2][STACK_BYTES];
	char path[PATH_MAX];
	const char **argv;
	const char **envp;
	int socket;
	bool stays;
	_Atomic int failure;
};

char *const *tk_command;

static struct launch *launch;
static pid_t go_between;

static void close_from(int first)
{
	if (syscall(SYS_close_range, first, ~0U, 0))
		for (int fd = first; fd < MOST_FDS_WITHOUT_CLOSE_RANGE; fd++)
			syscall(SYS_close, fd);
}

static int become_helper(void *unused)
{
	syscall(SYS_execve, launch->path, launch->argv, launch->envp);
	launch->failure = errno;
	return 127;
}

static int go_between_main(void *unused)
{
	// A session of its own, so that Ctrl-C does not stop it from completing the file.
	syscall(SYS_setsid);
	long socket = syscall(SYS_fcntl, launch->socket, F_DUPFD, STDERR_FILENO + 1);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		syscall(SYS_dup3, socket < 0 ? launch->socket : socket, fd, 0);
	close_from(STDERR_FILENO + 1);
	pid_t helper =
		clone(become_helper, launch->stacks[1] + STACK_BYTES, CLONE_VM | CLONE_VFORK, NULL);
	if (helper < 0)
		launch->failure = errno;
	if (helper > 0 && launch->stays) {
		for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
			syscall(SYS_close, fd);
		syscall(SYS_wait4, helper, NULL, __WALL, NULL);
	}
	return 0;
}

void tk_helper_collect(void)
{
	while (go_between > 0 && syscall(SYS_wait4, go_between, NULL, __WCLONE, NULL) < 0 &&
	       errno == EINTR)
		continue;
	go_between = 0;
	if (launch)
		munmap(launch, sizeof *launch);
	launch = NULL;
}

static size_t count_of(const char *const *list)
{
	size_t count = 0;
	while (list && list[count])
		count++;
	return count;
}

// What the program preloads into itself is not meant for tokay.
static const char **make_environment(void)
{
	const char **envp = calloc(count_of((const char **)environ) + 1, sizeof *envp);
	size_t count = 0;
	for (char **variable = environ; envp && variable && *variable; variable++)
		if (strncmp(*variable, "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
			envp[count++] = *variable;
	return envp;
}

static const char **make_arguments(const char *const *options, const char *serve)
{
	size_t count = count_of(options);
	static char *const unknown[] = {"(unknown)", NULL};
	char *const *command = count_of((const char **)tk_command) ? tk_command : unknown;
	size_t words = TK_MIN(count_of((const char **)command), (size_t)MOST_COMMAND_WORDS);
	const char **argv = calloc(count + words + FIXED_ARGUMENTS, sizeof *argv), **at = argv;
	if (!argv)
		return NULL;
	*at++ = "tokay";
	*at++ = "record";
	*at++ = "--quiet";
	*at++ = serve;
	at = mempcpy(at, options, count * sizeof *at);
	*at++ = "--";
	memcpy(at, command, words * sizeof *at);
	return argv;
}

static void spawn(int socket)
{
	int adopts_orphans = 0;
	prctl(PR_GET_CHILD_SUBREAPER, &adopts_orphans);
	launch->stays = adopts_orphans || getpid() == 1;
	launch->socket = socket;

	// None of the program's handlers may run in them. The helper unblocks what it needs.
	uint64_t all = UINT64_MAX, mask;
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
	go_between = clone(go_between_main, launch->stacks[0] + STACK_BYTES, CLONE_VM, NULL);
	if (go_between < 0)
		launch->failure = errno;
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

static const char *await_settings(int socket, struct tk_settings *out)
{
	char text[TK_MESSAGE_TEXT_BYTES + sizeof *out + 1] = "";
	size_t size = 0;
	while (size < sizeof text - 1 && size < strlen(text) + 1 + sizeof *out) {
		long got = syscall(SYS_read, socket, text + size, sizeof text - 1 - size);
		if (!got || (got < 0 && errno != EINTR))
			break;
		size += (size_t)TK_MAX(got, 0L);
	}
	if (size == strlen(text) + 1 + sizeof *out) {
		memcpy(out, text + strlen(text) + 1, sizeof *out);
		return NULL;
	}
	if (launch->failure)
		return tk_fail("%s: cannot run: %s", launch->path, strerror(launch->failure));
	const char *reason = text + (strncmp(text, "tokay: ", 7) ? 0 : 7);
	return *reason ? tk_fail("%.*s", (int)strcspn(reason, "\n"), reason)
		       : tk_fail("%s: it ended before it was ready", launch->path);
}

static const char *run(const char *const *options, struct tk_settings *out)
{
	char serve[32];
	snprintf(serve, sizeof serve, "--" TK_HELPER_OPTION "=%d", getpid());
	const char **argv = launch->argv = make_arguments(options, serve);
	const char **envp = launch->envp = make_environment();
	int ends[2];
	const char *error;
	if (!argv || !envp || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) {
		error = tk_fail("cannot start the recorder: %s", strerror(errno));
	} else {
		spawn(ends[1]);
		syscall(SYS_close, ends[1]);
		error = await_settings(ends[0], out);
		syscall(SYS_close, ends[0]);
	}
	free(argv);
	free(envp);
	return error;
}

const char *tk_helper_start(const char *const *options, struct tk_settings *out)
{
	if (!(launch = tk_map_pages(sizeof *launch)))
		return tk_fail("out of memory");
	const char *error = tk_installation_program(launch->path);
	if (!error)
		error = run(options, out);
	if (error || !launch->stays)
		tk_helper_collect();
	return error;
}
