// Finds out how a process ended, whoever its parent is.
#include "record/sources/proc/exit_status.h"

#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "process/tasks.h"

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

void tk_record_exit_status(struct tk_recording *recording,
			   const struct tk_recorded_process *process, int64_t time_ns)
{
	int status = process->wait_status;
	if (status < 0)
		return;
	tk_process_row(recording, process)->has_wait_status = true;
	tk_process_row(recording, process)->wait_status = (uint32_t)status;
	if (!WIFSIGNALED(status) || !process->threads.count)
		return;
	struct tk_thread *thread = NULL;
	for (size_t i = 0; i < process->threads.count && !(thread && thread->main); i++)
		thread = tk_thread_row(recording, process->threads.items[i]);

	TK_AUTO(free) char *text = describe(recording, WTERMSIG(status));
	TK_PUSH(thread->markers, {.start_ns = time_ns,
				  .end_ns = TK_NO_TIME,
				  .name = tk_intern(recording->profile, "Fatal signal"),
				  .text = tk_intern(recording->profile, text),
				  .stack = TK_NO_STACK,
				  .category = TK_NO_CATEGORY});
}
