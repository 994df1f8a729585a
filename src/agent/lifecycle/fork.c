// A child keeps its parent's interceptors and modules, and gets a session of its own.
#include "agent/lifecycle/fork.h"

#include <errno.h>

#include "agent/lifecycle/start.h"
#include "agent/session/modules.h"
#include "agent/session/thread.h"
#include "agent/signals/actions.h"
#include "agent/system/clock.h"
#include "agent/system/memory.h"
#include "agent/threads/attach.h"

static bool start_session(void)
{
	int saved_errno = errno;
	struct tk_settings settings = tk_session.settings;
	settings.previous_image = 0;
	bool started = tk_agent_start_in_child(&settings);
	errno = saved_errno;
	return started;
}

void tk_fork_begin_child(void *fork)
{
	const struct tk_fork *child = fork;
	struct tk_agent_thread *thread = child->thread;
	tk_memory_would_be_locked = false;
	tk_session.has_perf_timer = false;
	tk_session.pid = (pid_t)tk_syscall(SYS_getpid);
	tk_modules_note_fork();
	tk_threads_forget_others(thread);
	if (thread && child->stack_high) {
		thread->entry_depth = 0;
		tk_thread_set_stack(thread, child->stack_low, child->stack_high);
	}
	tk_session.follows_exec &= child->has_tls;
	bool is_wanted =
		tk_session.follows_exec && !(tk_session.shared && tk_session.shared->stopped);
	// Without a session it has no timers, and its new threads have no state to keep a mask in.
	if (!is_wanted || !start_session())
		tk_signals_release();
}
