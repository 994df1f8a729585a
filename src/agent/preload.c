// The life of a process that has the agent: its start and its exit.
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/api/link.h"
#include "agent/lifecycle/late.h"
#include "agent/lifecycle/start.h"
#include "agent/session/session.h"
#include "agent/session/thread.h"
#include "agent/system/clock.h"
#include "agent/system/hook.h"
#include "agent/system/symbols.h"
#include "agent/threads/attach.h"
#include "agent/threads/entry.h"
#include "agent/threads/join.h"
#include "agent/v8/v8.h"

typedef int main_function(int argc, char **argv, char **envp);

static main_function *program_main;

static void prepare_fork(void)
{
	tk_calling_thread();
}

static int note_own_path(struct dl_phdr_info *info, size_t size, void *unused)
{
	struct tk_elf_view view = tk_view_of_loaded(info);
	if (tk_elf_view_around(&view, (uintptr_t)note_own_path - view.bias).bytes)
		tk_session.agent_path = info->dlpi_name;
	return tk_session.agent_path != NULL;
}

// The folder has a link for each thread, beside its own two.
static bool has_threads(void)
{
	struct stat tasks = {0};
	tk_syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &tasks, 0);
	return tasks.st_nlink > 3;
}

// The library is linked to be initialised first, so this runs before any constructor of the
// program's, and even before libc has set `environ`. But only one library can be first, and before
// glibc 2.34 that is libpthread.
__attribute__((constructor)) static void start(int argc, char **argv, char **envp)
{
	int saved_errno = errno;
	tk_hooks_resolve();
	tk_clock_init();
	tk_session.argv = argv;
	dl_iterate_phdr(note_own_path, NULL);
	pthread_atfork(prepare_fork, NULL, NULL);

	struct tk_settings settings;
	if (tk_settings_extract(envp, &settings) && tk_session.agent_path) {
		if (environ && environ != envp)
			tk_settings_extract(environ, &(struct tk_settings){0});
		if (environ && has_threads()) {
			tk_link_find_library();
			tk_late_start(&settings, true);
		} else {
			tk_agent_start(&settings, false);
		}
	}
	errno = saved_errno;
}

static int enter_main(int argc, char **argv, char **envp)
{
	tk_thread_note_entry(program_main);
	if (tk_recording() && tk_confinement_allows_sessions() &&
	    !tk_session.settings.leaves_runtimes) {
		int saved_errno = errno;
		tk_v8_follow_heap();
		tk_v8_mark_collections();
		errno = saved_errno;
	}
	return program_main(argc, argv, envp);
}

TK_HOOK(int, __libc_start_main,
	(main_function * function, int argc, char **argv, void *init, void *fini, void *loader_fini,
	 void *stack_end))
{
	program_main = function;
	return TK_REAL(__libc_start_main)(enter_main, argc, argv, init, fini, loader_fini,
					  stack_end);
}

// Sampling goes on to the last instruction; this only saves the clocks while they can be read.
__attribute__((destructor)) static void note_exit(void)
{
	if (!tk_recording() || !tk_session_owns_process())
		return;
	tk_threads_note_end();
	tk_session.shared->exit_ns = tk_now_ns();
}

TK_HOOK(void, _exit, (int status))
{
	note_exit();
	TK_REAL(_exit)(status);
}

TK_HOOK(void, _Exit, (int status))
{
	hook__exit(status);
}
