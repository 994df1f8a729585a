// Finds out what this machine lets tokay do.
#include "record/system/capabilities.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "process/clock.h"
#include "process/proc_files.h"
#include "process/seccomp.h"
#include "process/tasks.h"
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

// Runs in a child, which the kernel kills if it forces the signal through.
static bool blocked_sample_stays_pending(void)
{
	prctl(PR_SET_DUMPABLE, 0);
	sigset_t signals;
	sigfillset(&signals);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	if (ioctl(tk_perf_timer_open(100 * TK_US), PERF_EVENT_IOC_ENABLE, 0))
		return false;
	while (tk_read_clock_ns(CLOCK_THREAD_CPUTIME_ID) < 100 * TK_MS) {
		for (volatile int i = 0; i < 100000; i++)
			continue;
		if (!sigpending(&signals) && sigismember(&signals, SIGTRAP))
			return true;
	}
	return false;
}

// Linux 5.18 began to let a thread block a perf event's SIGTRAP. Older kernels of distributions,
// such as RHEL 9's, may have that change too, so they are tried.
static bool can_block_samples(void)
{
	if (kernel_is_at_least(5, 18))
		return true;
	pid_t pid = fork();
	if (!pid)
		_exit(!blocked_sample_stays_pending());
	int status;
	return pid > 0 && waitpid(pid, &status, 0) == pid && !status;
}

enum tk_perf_access tk_perf_access(void)
{
	if (tk_call_set_has(tk_seccomp_forbidden_calls(), SYS_perf_event_open))
		return tk_perf_access_of_errno(EPERM);
	TK_AUTO(close) int fd = tk_perf_timer_open(TK_MS);
	if (fd >= 0)
		return can_block_samples() ? TK_PERF_ALLOWED : TK_PERF_OLD_KERNEL;
	int failure = errno;
	bool is_unknown = (failure == EINVAL || failure == E2BIG) && !kernel_is_at_least(5, 18);
	return is_unknown ? TK_PERF_OLD_KERNEL : tk_perf_access_of_errno(failure);
}

enum tk_perf_access tk_perf_access_of_errno(int failure)
{
	if (failure == EMFILE || failure == ENFILE)
		return TK_PERF_NO_DESCRIPTORS;
	if (failure == ENOMEM)
		return TK_PERF_NO_MEMORY;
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
		[TK_PERF_NO_DESCRIPTORS] = "tokay has too few descriptors for perf events",
		[TK_PERF_NO_MEMORY] = "too little memory may be locked for perf events",
	};
	return reasons[access];
}

const char *tk_perf_access_remedy(enum tk_perf_access access)
{
	static const char *const remedies[] = {
		[TK_PERF_OLD_KERNEL] = "use Linux 5.18 or later",
		[TK_PERF_PARANOID] = "run `sudo sysctl kernel.perf_event_paranoid=2`",
		[TK_PERF_FILTERED] = ("allow perf_event_open (Docker: --cap-add PERFMON; Podman "
				      "from before October 2025 needs --security-opt "
				      "seccomp=unconfined as well)"),
		[TK_PERF_MISSING] = "use a kernel with CONFIG_PERF_EVENTS, outside gVisor",
		[TK_PERF_NO_DESCRIPTORS] = "raise `ulimit -n`",
		[TK_PERF_NO_MEMORY] = "raise `ulimit -l` or kernel.perf_event_mlock_kb",
	};
	return remedies[access];
}

struct tokay_error *tk_check_proc(void)
{
	if (access("/proc/stat", F_OK) && access("/proc/self", F_OK))
		return tk_error("/proc is not mounted, and tokay cannot find threads without it");
	if (!tk_proc_is_own())
		return tk_error("/proc belongs to another pid namespace, so its ids are not those "
				"that tokay sees; mount this namespace's own (with unshare, add "
				"--mount-proc), or run tokay outside it");
	return NULL;
}

int64_t tk_kernel_tick_ns(void)
{
	struct timespec resolution = {0};
	clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
	// gVisor claims nanoseconds, and advances CPU clocks every 10 ms.
	int64_t tick_ns = tk_timespec_ns(resolution);
	return tick_ns < 100 * TK_US ? 10 * TK_MS : tick_ns;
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
