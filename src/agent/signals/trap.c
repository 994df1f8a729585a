// Has the recorder close the perf event.
#include "agent/signals/trap.h"

#include <string.h>

#include "agent/session/pool.h"
#include "agent/session/thread.h"
#include "agent/system/clock.h"
#include "agent/system/read_text.h"
#include "wire/program.h"

enum {
	PAUSE_NS = 100 * 1000,
};

// A recorder that is stopped, or has died unnoticed, must not hold the program up for long.
#define PATIENCE_NS UINT64_C(2000000000)
#define PATIENCE_WITHOUT_SOCKET_NS UINT64_C(200000000)

bool tk_tell_recorder(struct tk_message *message)
{
	const struct tk_agent_thread *thread = tk_thread_of_caller();
	if (!tk_confinement_allows_sessions() || (thread && !thread->has_own_tls))
		return false;
	int saved_errno = errno;
	bool sent = tk_message_send(&tk_session.settings, message, NULL);
	errno = saved_errno;
	return sent;
}

bool tk_wake_recorder(void)
{
	return tk_tell_recorder(&(struct tk_message){.kind = TK_MESSAGE_PING});
}

static bool is_runnable(pid_t tid)
{
	char path[48], text[96];
	stpcpy(tk_put_decimal(stpcpy(path, "/proc/self/task/"), (unsigned)tid), "/stat");
	tk_read_text(path, text, sizeof text);
	const char *name_end = strrchr(text, ')');
	return name_end && !strncmp(name_end, ") R", 3);
}

// The kernel raises a sample's signal as the thread returns to user code. One that was preempted
// just before that still gets it, even though the event has been closed since. So this waits until
// every runnable thread has had a CPU.
static void wait_for_preempted_threads(void)
{
	pid_t own_tid = (pid_t)tk_syscall(SYS_gettid);
	for (uint32_t index = 0; index < tk_pool_size(); index++) {
		struct tk_agent_thread *thread = tk_pool_at(index);
		pid_t tid = thread ? thread->tid : 0;
		if (thread)
			thread->cpu_at_close_ns =
				tid && tid != own_tid ? tk_clock_ns(tk_cpu_clock_of(tid)) : 0;
	}
	uint64_t deadline_ns = tk_now_ns() + PATIENCE_NS;
	for (uint32_t index = 0; index < tk_pool_size(); index++) {
		const struct tk_agent_thread *thread = tk_pool_at(index);
		pid_t tid = thread && thread->cpu_at_close_ns ? thread->tid : 0;
		while (tid && tk_clock_ns(tk_cpu_clock_of(tid)) == thread->cpu_at_close_ns &&
		       is_runnable(tid) && tk_now_ns() < deadline_ns)
			tk_syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
	}
}

// The recorder holds the event's only descriptor. One that cannot be reached has died, which has
// closed it, or finds the flag by itself within a few milliseconds.
bool tk_trap_timer_close(void)
{
	struct tk_shared *shared = tk_session.shared;
	shared->perf_off = true;
	bool is_there = tk_wake_recorder();
	uint64_t deadline_ns = tk_now_ns() + (is_there ? PATIENCE_NS : PATIENCE_WITHOUT_SOCKET_NS);
	while (!shared->timer_closed && tk_now_ns() < deadline_ns)
		tk_syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
	wait_for_preempted_threads();
	return shared->timer_closed || !is_there;
}
