// The life of a process that has the agent: its start, its forks and its exit.
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>

#include "agent/clock.h"
#include "agent/hooks/hook.h"
#include "agent/join.h"
#include "agent/runtimes/perf_map.h"
#include "agent/runtimes/runtimes.h"
#include "agent/session.h"
#include "agent/thread.h"

typedef int main_function(int argc, char **argv, char **envp);

static main_function *program_main;

static void prepare_fork(void)
{
	tk_calling_thread();
}

static void record_forked_child(void)
{
	tk_threads_forget_others();
	tk_perf_map_note_fork();
	tk_python_note_fork();
	if (!tk_session.follows_exec || (tk_session.shared && tk_session.shared->stopped))
		return;
	int saved_errno = errno;
	struct tk_settings settings = tk_session.settings;
	settings.previous_image = 0;
	uint64_t parent_image = tk_session.image;
	if (tk_session_start(&settings, false))
		tk_perf_map_inherit(parent_image);
	errno = saved_errno;
}

// The library is linked to be initialised first, so this runs before any constructor of the
// program's, and even before libc has set `environ`.
__attribute__((constructor)) static void start(int argc, char **argv, char **envp)
{
	int saved_errno = errno;
	tk_hooks_resolve();
	tk_clock_init();
	tk_session.argv = argv;

	struct tk_settings settings;
	struct dl_find_object self;
	if (!_dl_find_object(start, &self))
		tk_session.agent_path = self.dlfo_link_map->l_name;
	pthread_atfork(prepare_fork, NULL, record_forked_child);
	if (tk_settings_extract(envp, &settings) && tk_session.agent_path)
		tk_session_start(&settings, false);
	errno = saved_errno;
}

static int enter_main(int argc, char **argv, char **envp)
{
	tk_thread_note_entry(program_main);
	if (tk_recording() && !tk_session.settings.leaves_runtimes) {
		int saved_errno = errno;
		tk_node_prepare(argv);
		tk_python_prepare(argv);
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
