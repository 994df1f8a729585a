// Finds out how a process ended, whoever its parent is.
#include "record/sources/proc/exit_status.h"

#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "process/tasks.h"
#include "record/model/events.h"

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
};

uint64_t tk_count_oom_kills(void)
{
	static const char key[] = "\noom_kill ";
	char text[8192];
	const char *line =
		tk_read_proc_file("/proc/vmstat", text, sizeof text) ? strstr(text, key) : NULL;
	return line ? strtoull(line + strlen(key), NULL, 10) : 0;
}

int tk_read_wait_status(const struct tk_recorded_process *process)
{
	// waitid works on the recorder's own children, and the ioctl on those that have been
	// reaped.
	siginfo_t child = {0};
	if (!waitid(P_PID, (id_t)process->pid, &child, WEXITED | WNOHANG | WNOWAIT | __WNOTHREAD) &&
	    child.si_pid && child.si_code != CLD_TRAPPED)
		return child.si_code == CLD_EXITED ? W_EXITCODE(child.si_status, 0)
						   : child.si_status;
	struct tk_task task;
	if (tk_task_read(process->pid, process->pid, &task) && task.state == 'Z')
		return task.wait_status;
	struct pid_info info = {.mask = PID_INFO_EXIT};
	bool told = !ioctl(process->pid_fd, GET_PID_INFO, &info) && (info.mask & PID_INFO_EXIT);
	return told ? info.status : -1;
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

void tk_report_wait_status(struct tk_recording *recording, struct tk_recorded_process *process,
			   int64_t time_ns)
{
	int status = process->wait_status;
	if (status < 0)
		return;
	TK_AUTO(free)
	char *text = WIFSIGNALED(status) ? describe(recording, WTERMSIG(status)) : NULL;
	tk_model_apply(recording,
		       &(struct tk_event){TK_EVENT_WAIT_STATUS, time_ns, .process = process,
					  .wait_status = {status, text}});
}
