// Opens, reads and lists what is in /proc.
#include "process/proc_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"

int tk_open_process_file(pid_t pid, const char *name)
{
	char path[48];
	snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

int tk_open_task_file(pid_t pid, pid_t tid, const char *name)
{
	char path[64];
	snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

ssize_t tk_reread_text(int fd, char *text, size_t size)
{
	ssize_t length = fd < 0 ? -1 : pread(fd, text, size - 1, 0);
	text[TK_MAX(length, (ssize_t)0)] = 0;
	return length;
}

bool tk_read_proc_file(const char *path, char *text, size_t size)
{
	TK_AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	return tk_reread_text(fd, text, size) > 0;
}

bool tk_read_process_file(pid_t pid, const char *name, char *text, size_t size)
{
	TK_AUTO(close) int fd = tk_open_process_file(pid, name);
	return tk_reread_text(fd, text, size) > 0;
}

bool tk_read_task_file(pid_t pid, pid_t tid, const char *name, char *text, size_t size)
{
	TK_AUTO(close) int fd = tk_open_task_file(pid, tid, name);
	return tk_reread_text(fd, text, size) > 0;
}

static int by_id(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

static void list_ids(const char *path, tk_id_list *out)
{
	out->count = 0;
	DIR *folder = opendir(path);
	if (!folder)
		return;
	for (struct dirent *entry; (entry = readdir(folder));) {
		pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
		if (id > 0)
			TK_PUSH(*out, id);
	}
	closedir(folder);
	if (out->count)
		qsort(out->items, out->count, sizeof(pid_t), by_id);
}

void tk_list_threads(pid_t pid, tk_id_list *out)
{
	char path[32];
	snprintf(path, sizeof path, "/proc/%d/task", pid);
	list_ids(path, out);
}

void tk_list_processes(tk_id_list *out)
{
	list_ids("/proc", out);
}

bool tk_id_listed(const tk_id_list *list, pid_t id)
{
	return list->count && bsearch(&id, list->items, list->count, sizeof id, by_id);
}

bool tk_read_task_sleeps(pid_t pid, pid_t tid, uint64_t *out)
{
	static const char label[] = "\nvoluntary_ctxt_switches:";
	char status[8192];
	tk_read_task_file(pid, tid, "status", status, sizeof status);
	const char *line = strstr(status, label);
	if (!line)
		return false;
	// The kernel counts a thread's exit as one more.
	*out = strtoull(line + strlen(label), NULL, 10);
	*out -= *out && strstr(status, "\nState:\tZ");
	return true;
}

// The last number of the NSpid line is the thread's id in its own namespace.
pid_t tk_innermost_tid(pid_t pid, pid_t tid)
{
	char status[4096];
	tk_read_task_file(pid, tid, "status", status, sizeof status);
	char *line = strstr(status, "\nNSpid:");
	if (!line)
		return 0;
	*strchrnul(line + 1, '\n') = 0;
	const char *last = strrchr(line, '\t');
	return last ? (pid_t)strtol(last, NULL, 10) : 0;
}
