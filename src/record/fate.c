// Finds out how a process ended, whoever its parent is.
#include "record/fate.h"

#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "process/proc_files.h"

// struct pidfd_info, as of Linux 6.15.
struct pid_info {
	uint64_t mask;
	uint64_t cgroup;
	uint32_t ids[11];
	int32_t status;
};

#define GET_PID_INFO _IOWR(0xff, 11, struct pid_info)

enum {
	PID_INFO_EXIT = 1 << 3,
	WAIT_FOR_PID_FD = 3,
};

uint64_t tk_count_oom_kills(void)
{
	static const char key[] = "\noom_kill ";
	char text[8192];
	const char *line =
		tk_read_proc_file("/proc/vmstat", text, sizeof text) ? strstr(text, key) : NULL;
	return line ? strtoull(line + strlen(key), NULL, 10) : 0;
}

// Until its parent collects it, the status is the last field of its stat file.
static int status_of_zombie(pid_t pid)
{
	char text[2048];
	const char *state =
		tk_read_process_file(pid, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;
	if (!state || strncmp(state, ") Z ", 4) != 0)
		return 0;
	return (int)strtol(strrchr(state, ' '), NULL, 10);
}

// 0 if there was none, or it cannot be known.
static int find_fatal_signal(const struct tk_recorded_process *process)
{
	siginfo_t child = {0};
	if (process->pid_fd >= 0 &&
	    !waitid((idtype_t)WAIT_FOR_PID_FD, (id_t)process->pid_fd, &child,
		    WEXITED | WNOHANG | WNOWAIT) &&
	    child.si_pid)
		return child.si_code == CLD_EXITED ? 0 : child.si_status;

	int status = status_of_zombie(process->pid);
	struct pid_info info = {.mask = PID_INFO_EXIT};
	if (!ioctl(process->pid_fd, GET_PID_INFO, &info) && (info.mask & PID_INFO_EXIT))
		status = info.status;
	return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

static char *describe(struct tk_recording *recording, int number)
{
	if (number == SIGKILL) {
		// The kernel tells an ordinary user only how many it has killed, not whom.
		uint64_t kills = tk_count_oom_kills();
		if (kills > recording->oom_kills) {
			recording->oom_kills++;
			return tk_strdup("SIGKILL: Killed, probably for lack of memory");
		}
	}
	const char *name = sigabbrev_np(number);
	return name ? tk_format("SIG%s: %s", name, sigdescr_np(number))
		    : tk_format("Signal %d", number);
}

void tk_mark_fatal_signal(struct tk_recording *recording, const struct tk_recorded_process *process,
			  int64_t time_ns)
{
	int number = process->threads.count ? find_fatal_signal(process) : 0;
	if (!number)
		return;
	struct tk_thread *thread = NULL;
	for (size_t i = 0; i < process->threads.count && !(thread && thread->main); i++)
		thread = tk_thread_row(recording, process->threads.items[i]);

	TK_AUTO(free) char *text = describe(recording, number);
	TK_PUSH(thread->markers, {.start_ns = time_ns,
				  .end_ns = TK_NO_TIME,
				  .name = tk_intern(recording->profile, "Fatal signal"),
				  .text = tk_intern(recording->profile, text),
				  .stack = TK_NO_STACK,
				  .category = TK_NO_CATEGORY});
}
