// Follows the program into the programs that it starts, whatever environment it gives them.
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "agent/lifecycle/withdrawal.h"
#include "agent/signals/actions.h"
#include "agent/signals/mask.h"
#include "agent/signals/tick.h"
#include "agent/signals/work_stack.h"
#include "agent/syscalls/interceptors.h"
#include "agent/syscalls/limits.h"
#include "agent/system/arguments.h"
#include "agent/system/clock.h"
#include "agent/system/memory.h"
#include "agent/threads/attach.h"
#include "wire/message.h"
#include "wire/program.h"

// One call of execve or execveat.
struct launch {
	struct tk_agent_thread *thread;
	int folder_fd;
	const char *file;
	char *const *argv;
	char *const *envp;
	bool blocks_trap;
	bool stopped_tick;
	enum tk_obstacle obstacle;
	char **envp_with_agent; // NULL if the new program is not to have it.
};

static bool is_string(const char *text, uintptr_t *known_page)
{
	for (;; text += TK_PAGE_BYTES - (uintptr_t)text % TK_PAGE_BYTES) {
		size_t left = TK_PAGE_BYTES - (uintptr_t)text % TK_PAGE_BYTES;
		if (!tk_range_is_readable(text, 1, known_page))
			return false;
		if (memchr(text, 0, left))
			return true;
	}
}

static bool are_strings(char *const *list)
{
	uintptr_t list_page = 0, string_page = 0;
	for (; list; list++) {
		if (!tk_range_is_readable(list, sizeof *list, &list_page))
			return false;
		if (!*list)
			break;
		if (!is_string(*list, &string_page))
			return false;
	}
	return true;
}

static bool locate(const struct launch *launch, char path[PATH_MAX])
{
	if (strlen(launch->file) > PATH_MAX - sizeof "/proc/self/fd/4294967295/")
		return false;
	if (launch->folder_fd != AT_FDCWD && *launch->file != '/') {
		path = tk_put_decimal(stpcpy(path, "/proc/self/fd/"), (unsigned)launch->folder_fd);
		path = stpcpy(path, *launch->file ? "/" : "");
	}
	stpcpy(path, launch->file);
	return true;
}

// The image that this process is about to leave, if the recorder knows it.
static uint64_t replaced_image(void)
{
	return tk_session_owns_process() ? tk_session.image : 0;
}

static bool is_from_other_thread(void)
{
	return tk_syscall(SYS_gettid) != tk_syscall(SYS_getpid);
}

static void report(void *argument)
{
	const struct launch *launch = argument;
	int saved_errno = errno;
	struct tk_message message = {
		.kind = TK_MESSAGE_UNSAMPLED,
		.time_ns = tk_now_ns(),
		.previous_image = replaced_image(),
		.cpu_ns = tk_clock_ns(CLOCK_THREAD_CPUTIME_ID),
		.pid = (pid_t)tk_syscall(SYS_getpid),
		.parent_pid = (pid_t)tk_syscall(SYS_getppid),
		.obstacle = launch->obstacle,
		.from_other_thread = is_from_other_thread(),
	};
	memcpy(message.path, launch->file, strnlen(launch->file, sizeof message.path - 1));
	tk_message_set_command(&message, launch->argv);
	tk_message_send(&tk_session.settings, &message, NULL);
	errno = saved_errno;
}

// Memory that a child of vfork maps would stay in its parent after the exec. So each thread keeps
// one buffer for all its children.
static char **find_room(struct tk_agent_thread *thread, size_t size)
{
	if (!thread)
		return tk_session_owns_process() ? tk_memory_map(size) : NULL;
	if (size > thread->exec_room_bytes) {
		if (thread->exec_room)
			tk_memory_unmap(thread->exec_room, thread->exec_room_bytes);
		thread->exec_room = tk_memory_map(2 * size);
		thread->exec_room_bytes = thread->exec_room ? 2 * size : 0;
	}
	return thread->exec_room;
}

static void add_agent(struct launch *launch)
{
	char path[PATH_MAX];
	size_t words = tk_settings_room(launch->envp, tk_session.agent_path);
	if (!locate(launch, path))
		return;
	launch->obstacle =
		tk_launch_obstacle(path, launch->argv, launch->envp, tk_session.agent_path);
	if (!launch->obstacle && !words)
		launch->obstacle = TK_OBSTACLE_OTHER_RECORDER;
	if (!launch->obstacle && tk_tracer_rules_out_ticks(tk_find_tracer()))
		launch->obstacle = TK_OBSTACLE_TRACED;
	// Another thread may have set a filter, so that the file could not be read to its end.
	if (!tk_confinement_allows_sessions())
		return;
	char **room = launch->obstacle ? NULL : find_room(launch->thread, words * sizeof *room);
	if (room) {
		struct tk_settings settings = tk_session.settings;
		settings.forbidden_calls = tk_forbidden_calls;
		settings.previous_image = replaced_image();
		settings.from_other_thread = is_from_other_thread();
		launch->envp_with_agent =
			tk_settings_inject(launch->envp, tk_session.agent_path, &settings, room);
	} else if (launch->obstacle != TK_OBSTACLE_NOT_RUNNABLE) {
		launch->obstacle = launch->obstacle ? launch->obstacle : TK_OBSTACLE_NO_RESOURCES;
		report(launch);
	}
}

static void prepare(void *argument)
{
	struct launch *launch = argument;
	bool is_recorded = tk_recording() && tk_session_owns_process();
	// A sample that came while SIGTRAP is blocked would outlive the exec, and kill the new
	// image.
	if (is_recorded && launch->blocks_trap)
		tk_signals_end_perf_samples();
	if (is_recorded)
		tk_threads_note_end();
	// Unlike Linux, gVisor keeps a pending tick for the new image.
	launch->stopped_tick = is_recorded && launch->thread && tk_tick_stop(launch->thread);
	if (!is_string(launch->file, &(uintptr_t){0}) || !are_strings(launch->argv) ||
	    !are_strings(launch->envp))
		return;
	if (tk_session.follows_exec && !(tk_recording() && tk_session.shared->stopped) &&
	    tk_confinement_allows_sessions() && (!launch->thread || launch->thread->has_own_tls)) {
		int saved_errno = errno;
		add_agent(launch);
		errno = saved_errno;
	}
	// A hard limit cannot be raised again if the call fails.
	if (launch->obstacle != TK_OBSTACLE_NOT_RUNNABLE && !tk_call_is_forbidden(SYS_prlimit64))
		tk_limits_lower();
}

// A withdrawal waits for a thread that is starting, and then stops its timer.
static void restart_tick(void *argument)
{
	struct tk_agent_thread *thread = argument;
	thread->starting = true;
	if (!tk_session.shared->withdrawn && !tk_tick_start(thread))
		tk_session.shared->threads_missed++;
	thread->starting = false;
}

TK_INTERCEPT bool tk_intercept_exec(struct tk_syscall *call)
{
	bool at_folder = (int)call->number == SYS_execveat;
	long *args = call->args + at_folder;
	struct launch launch = {.folder_fd = at_folder ? (int)call->args[0] : AT_FDCWD,
				.file = (const char *)args[0],
				.argv = (char *const *)args[1],
				.envp = (char *const *)args[2]};
	// A search of PATH tries every folder.
	if (!at_folder && tk_syscall(SYS_faccessat, AT_FDCWD, launch.file, F_OK) == -ENOENT)
		return false;

	launch.thread = tk_thread_of_caller();
	launch.blocks_trap = tk_mask_as_program_sees(launch.thread) & TK_SIGNAL_BIT(SIGTRAP);
	tk_on_work_stack(prepare, &launch);
	tk_mask_make_real(launch.thread, UINT64_MAX);

	long result = -E2BIG;
	if (launch.envp_with_agent) {
		args[2] = (long)launch.envp_with_agent;
		result = tk_syscall_result_of(call);
		args[2] = (long)launch.envp;
		// The agent's two variables may be just what makes the environment too large.
		launch.obstacle = TK_OBSTACLE_NO_RESOURCES;
		if (result == -E2BIG)
			tk_on_work_stack(report, &launch);
	}
	call->number = result == -E2BIG ? tk_syscall_result_of(call) : result;
	tk_mask_take_over(launch.thread);
	if (launch.stopped_tick)
		tk_on_work_stack(restart_tick, launch.thread);
	return true;
}
