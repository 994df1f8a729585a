// What /proc says of processes and threads.
#include "process/tasks.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"

enum {
	// The kernel's flags for a task.
	PF_EXITING = 0x4,
	PF_KTHREAD = 0x200000,
	STATUS_BYTES = 4096,
};

// "PID (NAME) STATE PARENT GROUP SESSION TERMINAL ITS_GROUP FLAGS ...". The name may be any bytes.
bool tk_task_read(pid_t pid, pid_t tid, struct tk_task *out)
{
	char line[256];
	tk_read_task_file(pid, tid, "stat", line, sizeof line);
	const char *name = strchr(line, '(');
	char *at = strrchr(line, ')');
	if (!name || !at || at < name || strnlen(at, 4) < 4)
		return false;
	*out = (struct tk_task){.state = at[2]};
	memcpy(out->name, name + 1, TK_MIN((size_t)(at - name - 1), sizeof out->name - 1));
	out->parent = (pid_t)strtol(at + 3, &at, 10);
	long flags = 0;
	for (int field = 0; field < 5; field++)
		flags = strtol(at, &at, 10);
	out->ending = flags & PF_EXITING;
	out->of_kernel = flags & PF_KTHREAD;
	return true;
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

bool tk_proc_is_own(void)
{
	char link[16] = "";
	return readlink("/proc/self", link, sizeof link - 1) > 0 &&
	       strtol(link, NULL, 10) == getpid() && !status_number(getpid(), "\nNSpid:", 1);
}

pid_t tk_find_child(pid_t parent, pid_t own_pid)
{
	size_t depth = 0;
	while (status_number(parent, "\nNSpid:", depth + 1))
		depth++;
	tk_id_list all = {0};
	tk_list_processes(&all);
	pid_t found = 0;
	for (size_t i = all.count; !found && i--;) {
		pid_t pid = all.items[i];
		struct tk_task task;
		if (tk_task_read(pid, pid, &task) && task.parent == parent &&
		    status_number(pid, "\nNSpid:", depth) == own_pid)
			found = pid;
	}
	free(all.items);
	return found;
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

bool tk_runs_own_program(pid_t pid)
{
	char path[32];
	snprintf(path, sizeof path, "/proc/%d/exe", pid);
	struct stat own, other;
	return !stat("/proc/self/exe", &own) && !stat(path, &other) && own.st_dev == other.st_dev &&
	       own.st_ino == other.st_ino;
}

bool tk_has_agent(pid_t pid)
{
	char path[32];
	snprintf(path, sizeof path, "/proc/%d/maps", pid);
	FILE *maps = fopen(path, "re");
	if (!maps)
		return false;
	TK_AUTO(free) char *line = NULL;
	bool found = false;
	for (size_t capacity = 0; !found && getline(&line, &capacity, maps) > 0;)
		found = strstr(line, " /memfd:tokay ");
	fclose(maps);
	return found;
}
