// A filter cannot be read back, so a child tries each call, with arguments that make it do nothing.
#include "process/seccomp.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "process/proc_files.h"

#define LISTED(call) call,
static const short calls[] = {
	TK_FOR_EACH_AGENT_CALL(LISTED)
	// These are the recorder's alone.
	SYS_close_range,
	SYS_pidfd_open,
	SYS_sched_getattr,
	SYS_sched_setaffinity,
	SYS_sched_setattr,
	SYS_sched_setscheduler,
};

// Shared with the child.
struct progress {
	size_t next;
	struct tk_call_set forbidden;
};

static struct tk_call_set forbidden;

// Where filters commonly look at an argument, it is one that the agent passes.
static long try_call(long number)
{
	switch (number) {
	case SYS_rt_sigreturn: // It cannot be tried outside a handler.
		return 0;
	case SYS_socket:
		return syscall(number, AF_UNIX, SOCK_SEQPACKET, 0);
	case SYS_prctl:
		return syscall(number, PR_GET_NAME, NULL, 0, 0, 0);
	case SYS_ioctl:
		return syscall(number, -1, PERF_EVENT_IOC_ENABLE, 0);
	case SYS_fcntl:
		return syscall(number, -1, F_ADD_SEALS, 0);
	case SYS_madvise:
		return syscall(number, -1L, 0, MADV_DONTDUMP);
	case SYS_prlimit64:
	case SYS_sched_getattr:
	case SYS_sched_setaffinity:
	case SYS_sched_setattr:
	case SYS_sched_setscheduler:
		return syscall(number, 0, 0, NULL, NULL);
	default:
		return syscall(number, -1L, 0, 0, 0, 0, 0);
	}
}

static _Noreturn void try_calls(struct progress *progress)
{
	prctl(PR_SET_DUMPABLE, 0);
	signal(SIGSYS, SIG_DFL);
	for (; progress->next < TK_COUNT(calls); progress->next++) {
		long number = calls[progress->next];
		bool is_refused = try_call(number) == -1 &&
				  (errno == EPERM || errno == EACCES || errno == ENOSYS);
		tk_calls_note_verdict(&progress->forbidden, number,
				      is_refused ? TK_VERDICT_FAILS : TK_VERDICT_ALLOWED);
	}
	_exit(0);
}

// Linux counts them since 5.9. Before, this is 0 or the mode.
static long count_filters(pid_t pid, pid_t tid)
{
	char status[16384];
	tk_read_task_file(pid, tid, "status", status, sizeof status);
	const char *count = strstr(status, "\nSeccomp_filters:");
	count = count ? count : strstr(status, "\nSeccomp:");
	return count ? strtol(strchr(count, ':') + 1, NULL, 10) : 0;
}

static void find_forbidden_calls(void)
{
	if (!count_filters(getpid(), gettid()))
		return;
	struct progress *progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE,
					 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (progress == MAP_FAILED)
		return;
	while (progress->next < TK_COUNT(calls)) {
		pid_t child = fork();
		if (child < 0)
			break;
		if (!child)
			try_calls(progress);
		while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
			continue;
		if (progress->next < TK_COUNT(calls))
			tk_calls_note_verdict(&progress->forbidden, calls[progress->next++],
					      TK_VERDICT_FATAL);
	}
	forbidden = progress->forbidden;
	munmap(progress, sizeof *progress);
}

const struct tk_call_set *tk_seccomp_forbidden_calls(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, find_forbidden_calls);
	return &forbidden;
}

bool tk_seccomp_confines_more(pid_t pid)
{
	tk_id_list threads = {0};
	tk_list_threads(pid, &threads);
	long most = 0;
	for (size_t i = 0; i < threads.count; i++)
		most = TK_MAX(most, count_filters(pid, threads.items[i]));
	free(threads.items);
	return most > count_filters(getpid(), gettid());
}
