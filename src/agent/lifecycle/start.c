// No timer starts until every system call that could turn its signal against the program is seen.
#include "agent/lifecycle/start.h"

#include <linux/perf_event.h>

#include "agent/heap/heap.h"
#include "agent/lifecycle/code.h"
#include "agent/lifecycle/withdrawal.h"
#include "agent/signals/actions.h"
#include "agent/signals/mask.h"
#include "agent/signals/tick.h"
#include "agent/signals/work_stack.h"
#include "agent/system/clock.h"
#include "agent/threads/attach.h"
#include "agent/threads/handlers.h"
#include "wire/message.h"
#include "wire/perf_timer.h"

struct starting {
	const struct tk_settings *settings;
	bool is_late;
	bool started;
};

static enum tk_obstacle intercept_system_calls(bool may_be_running)
{
	static bool tried;
	static enum tk_obstacle obstacle;
	if (tried)
		return obstacle;
	tried = true;
	// A thread may already be inside vfork or fork.
	tk_memory_may_be_shared |= may_be_running;
	obstacle = tk_code_adopt_loaded(may_be_running);
	tk_intercepting = !obstacle;
	// Until now, the loader could add a library unseen.
	if (!obstacle && may_be_running)
		obstacle = tk_code_adopt_loaded(true);
	return obstacle;
}

static void start_timers(int perf_fd, bool is_late)
{
	uint64_t signals_before = tk_agent_signals;
	tk_tick_forget_timers();
	tk_handlers_install(perf_fd >= 0);
	if (tk_agent_signals != signals_before)
		tk_signals_take_handlers();
	tk_thread_attach_current(is_late);
	if (perf_fd >= 0 && !tk_thread_of_caller())
		tk_withdraw(TK_OBSTACLE_NO_RESOURCES);
	else if (perf_fd >= 0)
		tk_syscall(SYS_ioctl, perf_fd, PERF_EVENT_IOC_ENABLE, 0);
}

static void start(void *argument)
{
	struct starting *starting = argument;
	tk_clock_read_namespace();
	tk_session.settings = *starting->settings;
	tk_session.pid = (pid_t)tk_syscall(SYS_getpid);
	enum tk_obstacle obstacle = intercept_system_calls(starting->is_late);
	enum tk_tracer tracer = tk_find_tracer();
	if (!obstacle && tk_tracer_rules_out_ticks(tracer))
		obstacle = TK_OBSTACLE_TRACED;

	int fds[TK_FD_COUNT] = {-1, -1, -1};
	// Without the loader's calls, not even a marker's stack could be walked safely.
	if (obstacle != TK_OBSTACLE_READ_ONLY_CODE &&
	    (fds[TK_FD_SHARED] = tk_session_open()) >= 0) {
		if (!obstacle && !tracer && tk_session.settings.perf_period_ns &&
		    !tk_call_is_forbidden(SYS_perf_event_open) && !tk_signals_trap_is_ignored())
			fds[TK_FD_PERF] = tk_perf_timer_open(tk_session.settings.perf_period_ns);
		tk_session.shared->perf_off = fds[TK_FD_PERF] < 0;
		tk_session.shared->withdrawn = obstacle;
		tk_heap_begin(fds[TK_FD_SHARED]);
	}
	starting->started =
		tk_session_announce(fds, obstacle ? obstacle : TK_OBSTACLE_NO_RESOURCES);
	if (starting->started && obstacle)
		tk_thread_attach_current(starting->is_late);
	else if (starting->started)
		start_timers(fds[TK_FD_PERF], starting->is_late);
	for (int i = 0; i < TK_FD_COUNT; i++)
		if (fds[i] >= 0)
			tk_syscall(SYS_close, fds[i]);
	if (obstacle)
		tk_withdraw(obstacle);
}

static bool is_allowed(const struct tk_settings *settings)
{
	tk_confinement_forbid(&settings->forbidden_calls);
	tk_session.follows_exec &= tk_confinement_allows_sessions();
	return tk_confinement_allows_sessions();
}

bool tk_agent_start(const struct tk_settings *settings, bool is_late)
{
	struct starting starting = {settings, is_late};
	if (!is_allowed(settings))
		return false;
	uint64_t mask = tk_mask_set_real(UINT64_MAX);
	tk_on_work_stack_of(tk_thread_of_caller(), start, &starting);
	tk_work_stack_unblock_after_start(mask);
	return starting.started;
}

bool tk_agent_start_in_child(const struct tk_settings *settings)
{
	struct starting starting = {settings};
	if (is_allowed(settings))
		start(&starting);
	return starting.started;
}

void tk_agent_stop(void)
{
	if (!tk_recording())
		return;
	tk_threads_note_end();
	tk_session.follows_exec = false;
	atomic_store(tk_session.recording, false);
	tk_threads_disarm();
}
