// Has the recorder close the perf event.
#include "agent/signals/trap.h"

#include "agent/session/thread.h"
#include "agent/system/clock.h"
#include "wire/message.h"

enum {
	PAUSE_NS = 100 * 1000,
};

// A recorder that is stopped, or has died unnoticed, must not hold the program up for long.
#define PATIENCE_NS UINT64_C(2000000000)
#define PATIENCE_WITHOUT_SOCKET_NS UINT64_C(200000000)

bool tk_wake_recorder(void)
{
	const struct tk_agent_thread *thread = tk_thread_of_caller();
	if (!tk_confinement_allows_sessions() || (thread && !thread->has_own_tls))
		return false;
	int saved_errno = errno;
	bool sent = tk_message_send(&tk_session.settings,
				    &(struct tk_message){.kind = TK_MESSAGE_PING}, NULL);
	errno = saved_errno;
	return sent;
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
	return shared->timer_closed || !is_there;
}
