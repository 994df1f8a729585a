// Finds out what this machine lets tokay do.
#include "record/capabilities.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/utsname.h>

#include "base/alloc.h"
#include "process/clock.h"
#include "process/proc_files.h"
#include "wire/perf_timer.h"

static bool kernel_is_at_least(long major, long minor)
{
	struct utsname system;
	if (uname(&system))
		return false;
	char *rest;
	long found = strtol(system.release, &rest, 10);
	return found > major ||
	       (found == major && *rest == '.' && strtol(rest + 1, NULL, 10) >= minor);
}

static bool is_paranoid(void)
{
	char text[16];
	return tk_read_proc_file("/proc/sys/kernel/perf_event_paranoid", text, sizeof text) &&
	       strtol(text, NULL, 10) > 2;
}

enum tk_perf_access tk_perf_access(void)
{
	if (!kernel_is_at_least(5, 18))
		return TK_PERF_OLD_KERNEL;
	TK_AUTO(close) int fd = tk_perf_timer_open(TK_MS);
	return fd >= 0 ? TK_PERF_ALLOWED : tk_perf_access_of_errno(errno);
}

enum tk_perf_access tk_perf_access_of_errno(int failure)
{
	if (failure != EACCES && failure != EPERM)
		return TK_PERF_MISSING;
	return is_paranoid() ? TK_PERF_PARANOID : TK_PERF_FILTERED;
}

const char *tk_perf_access_reason(enum tk_perf_access access)
{
	static const char *const reasons[] = {
		[TK_PERF_ALLOWED] = "perf events are allowed",
		[TK_PERF_OLD_KERNEL] = "the kernel is older than 5.18",
		[TK_PERF_PARANOID] = "kernel.perf_event_paranoid is above 2",
		[TK_PERF_FILTERED] = "a seccomp filter or security module denies perf events",
		[TK_PERF_MISSING] = "the kernel offers no perf events",
	};
	return reasons[access];
}

int64_t tk_kernel_tick_ns(void)
{
	struct timespec resolution;
	return clock_getres(CLOCK_MONOTONIC_COARSE, &resolution) ? 10 * TK_MS
								 : tk_timespec_ns(resolution);
}

struct tokay_error *tk_find_agent(char **out)
{
	TK_AUTO(free) char *prefix = realpath("/proc/self/exe", NULL);
	if (!prefix)
		return tk_error_os(errno, "/proc/self/exe", "cannot find tokay's own folder");
	for (int level = 0; level < 2 && strrchr(prefix, '/'); level++)
		*strrchr(prefix, '/') = 0;
	TK_AUTO(free) char *path = tk_format("%s/lib/tokay/libtokay-agent.so", prefix);
	if (access(path, R_OK))
		return tk_error_os(errno, path,
				   "cannot read the agent that is installed with tokay");
	*out = TK_TAKE(path);
	return NULL;
}
