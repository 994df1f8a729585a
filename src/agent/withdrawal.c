// Stops the timers, in an order that leaves no signal on its way.
#include "agent/withdrawal.h"

#include <fcntl.h>
#include <string.h>

#include "agent/clock.h"
#include "agent/signals/actions.h"
#include "agent/syscalls/dispatch.h"
#include "agent/thread.h"
#include "wire/message.h"

enum {
	PAUSE_NS = 100 * 1000,
};

// A recorder that is stopped, or has died unnoticed, must not hold the program up for long.
#define PATIENCE_NS UINT64_C(2000000000)
#define PATIENCE_WITHOUT_SOCKET_NS UINT64_C(200000000)

static bool wake_recorder(void)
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
static bool await_closing(void)
{
	struct tk_shared *shared = tk_session.shared;
	bool is_there = wake_recorder();
	uint64_t deadline_ns = tk_now_ns() + (is_there ? PATIENCE_NS : PATIENCE_WITHOUT_SOCKET_NS);
	while (!shared->timer_closed && tk_now_ns() < deadline_ns)
		tk_syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
	return shared->timer_closed || !is_there;
}

// Returns whether it is known to have ended.
static bool close_perf_timer(void)
{
	if (!tk_session.has_perf_timer)
		return true;
	tk_session.shared->perf_off = true;
	bool closed = await_closing();
	tk_session.has_perf_timer = !closed;
	tk_signals_discard_samples();
	return closed;
}

void tk_perf_timer_close(void)
{
	close_perf_timer();
}

void tk_withdraw(enum tk_obstacle obstacle)
{
	if (tk_recording())
		atomic_compare_exchange_strong(&tk_session.shared->withdrawn, &(uint32_t){0},
					       obstacle);
	tk_thread_prepare_to_stop_growing(tk_thread_of_caller());
	tk_threads_stop_timers();
	if (tk_recording() && !tk_session.has_perf_timer)
		wake_recorder();
	tk_signals_give_back(close_perf_timer());
	tk_session.follows_exec = false;
	tk_intercepting = false;
	// It will not see the program's next seccomp filter.
	uint64_t all[TK_COUNT(tk_forbidden_calls)];
	tk_confinement_forbid(memset(all, 0xff, sizeof all));
}

static void read_text(const char *path, char *text, size_t size)
{
	long fd = tk_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	text[TK_MAX(fd < 0 ? 0 : tk_syscall(SYS_read, fd, text, size - 1), 0L)] = 0;
	if (fd >= 0)
		tk_syscall(SYS_close, fd);
}

enum tk_tracer tk_find_tracer(void)
{
	static const char label[] = "\nTracerPid:\t";
	char text[512], path[48];
	read_text("/proc/thread-self/status", text, sizeof text);
	const char *pid = strstr(text, label);
	if (!pid || pid[strlen(label)] == '0')
		return TK_TRACER_NONE;
	pid += strlen(label);
	stpcpy(mempcpy(stpcpy(path, "/proc/"), pid, TK_MIN(strcspn(pid, "\n"), 16UL)), "/comm");
	read_text(path, text, sizeof text);
	return strncmp(text, "gdb", strlen("gdb")) ? TK_TRACER_OTHER : TK_TRACER_GDB;
}

bool tk_tracer_rules_out_ticks(enum tk_tracer tracer)
{
	// With perf events, sampling from outside does better than ticks.
	return tracer == TK_TRACER_OTHER || (tracer && tk_session.settings.perf_period_ns);
}
