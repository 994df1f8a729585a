// What /proc says of processes and threads.
#include "process/tasks.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "process/clock.h"

enum {
	// The kernel's flags for a task.
	PF_EXITING = 0x4,
	PF_KTHREAD = 0x200000,
	STATUS_BYTES = 4096,
};

// The fields of /proc/PID/stat, numbered as in proc(5).
enum stat_field {
	STAT_PARENT = 4,
	STAT_FLAGS = 9,
	STAT_FAULTS = 10,
	STAT_CHILDREN_FAULTS = 11,
	STAT_USER = 14,
	STAT_SYSTEM = 15,
	STAT_CHILDREN_USER = 16,
	STAT_CHILDREN_SYSTEM = 17,
	STAT_THREADS = 20,
	STAT_START = 22,
	STAT_IGNORED = 33,
	STAT_EXIT_CODE = 52,
};

// "PID (NAME) STATE PARENT ...". The name may be any bytes.
bool tk_task_read(pid_t pid, pid_t tid, struct tk_task *out)
{
	char line[1280];
	tk_read_task_file(pid, tid, "stat", line, sizeof line);
	const char *name = strchr(line, '(');
	char *at = strrchr(line, ')');
	if (!name || !at || at < name || strnlen(at, 4) < 4)
		return false;
	*out = (struct tk_task){.state = at[2]};
	memcpy(out->name, name + 1, TK_MIN((size_t)(at - name - 1), sizeof out->name - 1));
	int64_t fields[STAT_EXIT_CODE + 1];
	at += 3;
	for (int field = STAT_PARENT; field <= STAT_EXIT_CODE; field++)
		fields[field] = strtoll(at, &at, 10);
	int64_t tick_ns = TK_SECOND / sysconf(_SC_CLK_TCK);
	out->parent = (pid_t)fields[STAT_PARENT];
	out->ending = fields[STAT_FLAGS] & PF_EXITING || out->state == 'Z' || out->state == 'X';
	out->of_kernel = fields[STAT_FLAGS] & PF_KTHREAD;
	out->thread_count = (uint32_t)fields[STAT_THREADS];
	out->start_ns = fields[STAT_START] * tick_ns;
	out->cpu_ns = (fields[STAT_USER] + fields[STAT_SYSTEM]) * tick_ns;
	out->children_cpu_ns =
		(fields[STAT_CHILDREN_USER] + fields[STAT_CHILDREN_SYSTEM]) * tick_ns;
	out->faults = (uint64_t)fields[STAT_FAULTS];
	out->children_faults = (uint64_t)fields[STAT_CHILDREN_FAULTS];
	out->ignores_children = fields[STAT_IGNORED] >> (SIGCHLD - 1) & 1;
	out->wait_status = (int)fields[STAT_EXIT_CODE];
	return true;
}

bool tk_thread_is_gone(pid_t pid, pid_t tid)
{
	return !tid || (tgkill(pid, tid, 0) && errno == ESRCH);
}

bool tk_read_thread_name(pid_t pid, pid_t tid, char out[TK_COMM_BYTES + 1])
{
	if (!tk_read_task_file(pid, tid, "comm", out, TK_COMM_BYTES + 1))
		return false;
	// It ends in a newline, and may have others.
	out[strlen(out) - (*out != 0)] = 0;
	return true;
}

struct tk_schedstat tk_read_schedstat(pid_t tid)
{
	struct tk_schedstat counts;
	struct tk_task task;
	// gVisor has no such file, and counts CPU time in ticks.
	if (!tk_remote_schedstat(&(struct tk_remote_thread){tid, -1, -1}, &counts) &&
	    tk_task_read(tid, tid, &task))
		counts.running_ns = (uint64_t)task.cpu_ns;
	return counts;
}

uint64_t tk_read_thread_clock(pid_t tid)
{
	return tk_read_schedstat(tid).running_ns;
}

int64_t tk_read_process_clock(pid_t pid)
{
	clockid_t clock;
	return clock_getcpuclockid(pid, &clock) ? 0 : tk_read_clock_ns(clock);
}

size_t tk_count_threads(pid_t pid)
{
	char path[32];
	snprintf(path, sizeof path, "/proc/%d/task", pid);
	struct stat folder;
	return stat(path, &folder) || folder.st_nlink < 2 ? 0 : folder.st_nlink - 2;
}

int tk_open_last_pid(void)
{
	return open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
}

pid_t tk_last_pid(int fd)
{
	char text[128];
	TK_AUTO(close) int own = fd < 0 ? tk_open_last_pid() : -1;
	tk_reread_text(fd < 0 ? own : fd, text, sizeof text);
	const char *last = strrchr(text, ' ');
	return last ? (pid_t)strtol(last, NULL, 10) : 0;
}

bool tk_has_children(pid_t pid)
{
	tk_id_list tids = {0};
	tk_list_threads(pid, &tids);
	bool found = false;
	// A kernel may be built without these files, and then there may be children.
	for (size_t i = 0; !found && i < tids.count; i++) {
		TK_AUTO(close) int fd = tk_open_task_file(pid, tids.items[i], "children");
		found = tk_reread_text(fd, (char[2]){0}, 2) != 0;
	}
	free(tids.items);
	return found;
}

// The `index`th number on a line of a thread's status, or 0.
static pid_t status_number(pid_t tid, const char *label, size_t index)
{
	char status[STATUS_BYTES];
	tk_read_task_file(tid, tid, "status", status, sizeof status);
	char *at = strstr(status, label);
	if (!at)
		return 0;
	at += strlen(label);
	for (; index; index--)
		strtol(at, &at, 10);
	return (pid_t)strtol(at, NULL, 10);
}

pid_t tk_process_of(pid_t tid)
{
	return status_number(tid, "\nTgid:", 0);
}

pid_t tk_tracer_of(pid_t pid)
{
	return status_number(pid, "\nTracerPid:", 0);
}

bool tk_proc_is_own(void)
{
	char link[16] = "";
	return readlink("/proc/self", link, sizeof link - 1) > 0 &&
	       strtol(link, NULL, 10) == getpid() && !status_number(getpid(), "\nNSpid:", 1);
}

bool tk_read_command(pid_t pid, struct tk_message *message)
{
	// Longer than a message's, so that one that is cut ends in dots.
	char text[TK_MESSAGE_TEXT_BYTES + 16];
	memset(text, 0, sizeof text);
	tk_read_task_file(pid, pid, "cmdline", text, sizeof text);
	size_t size = sizeof text;
	// A program that gives itself a title pads it with zeros.
	while (size && !text[size - 1])
		size--;
	char *argv[sizeof text + 1];
	size_t count = 0;
	for (size_t at = 0; at < size; at += strlen(text + at) + 1)
		argv[count++] = text + at;
	argv[count] = NULL;
	tk_message_set_command(message, argv);
	return count;
}

enum tk_search tk_find_agent_memory(pid_t pid)
{
	char path[32];
	snprintf(path, sizeof path, "/proc/%d/maps", pid);
	FILE *maps = fopen(path, "re");
	if (!maps)
		return TK_CANNOT_TELL;
	TK_AUTO(free) char *line = NULL;
	// The list is empty if the main thread has exited.
	enum tk_search result = TK_CANNOT_TELL;
	for (size_t capacity = 0; result != TK_FOUND && getline(&line, &capacity, maps) > 0;)
		result = strstr(line, "memfd:tokay ") ? TK_FOUND : TK_NOT_FOUND;
	fclose(maps);
	return result;
}
