// Follows the program into the programs that it starts, whatever environment it gives them.
#include "agent/hooks/exec.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "agent/clock.h"
#include "agent/hooks/hook.h"
#include "agent/signals/mask.h"
#include "agent/thread.h"
#include "wire/message.h"
#include "wire/program.h"

enum {
	// What looking at a program takes, beside the copy of its environment.
	STACK_NEEDED_BYTES = 24 * 1024,
};

// One call of an exec or spawn function.
struct launch {
	int (*run)(const struct launch *launch, char *const *envp);
	void *real;
	const char *file;
	bool searches_path;
	char *const *argv;
	char *const *envp;

	int fd; // What `file` is relative to.
	int flags;

	bool spawns;
	pid_t *pid;
	const posix_spawn_file_actions_t *file_actions;
	const posix_spawnattr_t *attributes;
};

static bool has_stack_for(size_t bytes)
{
	const struct tk_agent_thread *thread = tk_this_thread;
	uintptr_t sp = tk_stack_pointer();
	if (!thread)
		return true;
	uintptr_t low = thread->stack_low;
	if (sp - (uintptr_t)thread->program_signal_stack.ss_sp <
	    thread->program_signal_stack.ss_size)
		low = (uintptr_t)thread->program_signal_stack.ss_sp;
	if (sp - low > bytes + STACK_NEEDED_BYTES)
		return true;
	if (tk_recording())
		tk_session.shared->execs_missed++;
	return false;
}

size_t tk_exec_room(char *const *envp, size_t other_stack_bytes)
{
	if (!tk_session.follows_exec || (tk_recording() && tk_session.shared->stopped) ||
	    !tk_confinement_allows_sessions())
		return 0;
	size_t room = tk_settings_room(envp, tk_session.agent_path);
	return room && has_stack_for(room * sizeof(char *) + other_stack_bytes) ? room : 0;
}

static char *put_decimal(char *at, unsigned number)
{
	unsigned scale = 1;
	while (number / scale >= 10)
		scale *= 10;
	for (; scale; scale /= 10)
		*at++ = (char)('0' + number / scale % 10);
	*at = 0;
	return at;
}

static bool locate(const struct launch *launch, char path[PATH_MAX])
{
	if (launch->searches_path)
		return tk_program_find(launch->file, path);
	if (strlen(launch->file) > PATH_MAX - sizeof "/proc/self/fd/4294967295/")
		return false;
	if (launch->fd != AT_FDCWD && *launch->file != '/') {
		path = put_decimal(stpcpy(path, "/proc/self/fd/"), (unsigned)launch->fd);
		path = stpcpy(path, *launch->file ? "/" : "");
	}
	stpcpy(path, launch->file);
	return true;
}

// The image that this process is about to leave, if the recorder knows it.
static uint64_t replaced_image(const struct launch *launch)
{
	return !launch->spawns && tk_session_owns_process() ? tk_session.image : 0;
}

static bool is_from_other_thread(const struct launch *launch)
{
	return !launch->spawns && tk_syscall(SYS_gettid) != getpid();
}

__attribute__((noinline)) static void report(const struct launch *launch, const char *path,
					     enum tk_obstacle obstacle)
{
	int saved_errno = errno;
	struct tk_message message = {
		.kind = TK_MESSAGE_UNSAMPLED,
		.time_ns = tk_now_ns(),
		.previous_image = replaced_image(launch),
		.cpu_ns = tk_clock_ns(CLOCK_THREAD_CPUTIME_ID),
		.pid = launch->spawns ? *launch->pid : getpid(),
		.parent_pid = launch->spawns ? getpid() : getppid(),
		.obstacle = obstacle,
		.spawned = launch->spawns,
		.from_other_thread = is_from_other_thread(launch),
	};
	memcpy(message.path, path, strnlen(path, sizeof message.path - 1));
	tk_message_set_command(&message, launch->argv);
	tk_message_send(&tk_session.settings, &message, NULL);
	errno = saved_errno;
}

static int run_with(const struct launch *launch, char *const *envp)
{
	if (tk_recording() && replaced_image(launch))
		tk_threads_note_end();
	bool handed_over = tk_mask_hand_over(!launch->spawns);
	int result = launch->run(launch, envp);
	if (handed_over)
		tk_mask_adopt(true);
	return result;
}

__attribute__((noinline)) static int follow(const struct launch *launch, size_t room_size)
{
	int saved_errno = errno;
	char path[PATH_MAX];
	bool found = locate(launch, path);
	enum tk_obstacle obstacle =
		found ? tk_program_obstacle(path, tk_session.agent_path) : TK_OBSTACLE_NOT_RUNNABLE;
	errno = saved_errno;

	if (!obstacle) {
		struct tk_settings settings = tk_session.settings;
		settings.previous_image = replaced_image(launch);
		settings.from_other_thread = is_from_other_thread(launch);
		char *room[room_size];
		int result =
			run_with(launch, tk_settings_inject(launch->envp, tk_session.agent_path,
							    &settings, room));
		// The agent's two variables may be just what makes the environment too large.
		if ((launch->spawns ? result : errno) != E2BIG)
			return result;
		obstacle = TK_OBSTACLE_NO_RESOURCES;
	}
	if (!launch->spawns && obstacle != TK_OBSTACLE_NOT_RUNNABLE)
		report(launch, path, obstacle);
	int result = run_with(launch, launch->envp);
	// A spawn may change directory first, and so run what could not be found here.
	if (launch->spawns && !result)
		report(launch, launch->file, obstacle);
	return result;
}

static int start_program(const struct launch *launch)
{
	size_t room_size = launch->file ? tk_exec_room(launch->envp, 0) : 0;
	return room_size ? follow(launch, room_size) : run_with(launch, launch->envp);
}

static int run_exec(const struct launch *launch, char *const *envp)
{
	return ((__typeof__(&execve))launch->real)(launch->file, launch->argv, envp);
}

static int exec_with(void *real, bool searches_path, const char *file, char *const *argv,
		     char *const *envp)
{
	return start_program(
		&(struct launch){run_exec, real, file, searches_path, argv, envp, .fd = AT_FDCWD});
}

TK_HOOK(int, execve, (const char *path, char *const *argv, char *const *envp))
{
	return exec_with(TK_REAL(execve), false, path, argv, envp);
}

TK_HOOK(int, execvpe, (const char *file, char *const *argv, char *const *envp))
{
	return exec_with(TK_REAL(execvpe), true, file, argv, envp);
}

TK_HOOK(int, execv, (const char *path, char *const *argv))
{
	return hook_execve(path, argv, environ);
}

TK_HOOK(int, execvp, (const char *file, char *const *argv))
{
	return hook_execvpe(file, argv, environ);
}

static int exec_list(__typeof__(&execve) exec, bool lists_envp, const char *file, const char *first,
		     va_list rest)
{
	size_t count = 1;
	va_list counter;
	va_copy(counter, rest);
	while (first && va_arg(counter, char *))
		count++;
	va_end(counter);

	char *argv[count + 1];
	argv[0] = (char *)first;
	for (size_t i = 1; i <= count; i++)
		argv[i] = first ? va_arg(rest, char *) : NULL;
	return exec(file, argv, lists_envp ? va_arg(rest, char *const *) : environ);
}

#define LIST_HOOK(name, exec, lists_envp)                                    \
	TK_HOOK(int, name, (const char *file, const char *first, ...))       \
	{                                                                    \
		va_list rest;                                                \
		va_start(rest, first);                                       \
		int result = exec_list(exec, lists_envp, file, first, rest); \
		va_end(rest);                                                \
		return result;                                               \
	}

LIST_HOOK(execl, hook_execve, false)
LIST_HOOK(execle, hook_execve, true)
LIST_HOOK(execlp, hook_execvpe, false)

static int run_exec_at(const struct launch *launch, char *const *envp)
{
	return ((__typeof__(&execveat))launch->real)(launch->fd, launch->file, launch->argv, envp,
						     launch->flags);
}

TK_HOOK(int, execveat, (int fd, const char *path, char *const *argv, char *const *envp, int flags))
{
	return start_program(&(struct launch){run_exec_at, TK_REAL(execveat), path, false, argv,
					      envp, fd, flags});
}

TK_HOOK(int, fexecve, (int fd, char *const *argv, char *const *envp))
{
	if (fd < 0 || !argv || !envp)
		return TK_REAL(fexecve)(fd, argv, envp);
	return hook_execveat(fd, "", argv, envp, AT_EMPTY_PATH);
}

static int run_spawn(const struct launch *launch, char *const *envp)
{
	return ((__typeof__(&posix_spawn))launch->real)(launch->pid, launch->file,
							launch->file_actions, launch->attributes,
							launch->argv, envp);
}

#define SPAWN_HOOK(name, searches_path)                                                         \
	TK_HOOK(int, name,                                                                      \
		(pid_t * out, const char *file, const posix_spawn_file_actions_t *file_actions, \
		 const posix_spawnattr_t *attributes, char *const *argv, char *const *envp))    \
	{                                                                                       \
		pid_t pid;                                                                      \
		return start_program(&(struct launch){                                          \
			run_spawn, TK_REAL(name), file, searches_path, argv, envp, AT_FDCWD, 0, \
			true, out ? out : &pid, file_actions, attributes});                     \
	}

SPAWN_HOOK(posix_spawn, false)
SPAWN_HOOK(posix_spawnp, true)
