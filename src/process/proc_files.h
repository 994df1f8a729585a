// Opens, reads and lists what is in /proc.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/alloc.h"

// A file of /proc/PID, or of /proc/PID/task/TID; -1 if it cannot be opened.
int tk_open_process_file(pid_t pid, const char *name);
int tk_open_task_file(pid_t pid, pid_t tid, const char *name);

// Reads an open file from its start, as far as it fits, and returns the length. On failure, or if
// `fd` is negative, that is -1 and `text` is empty.
ssize_t tk_reread_text(int fd, char *text, size_t size);

// These read a file in the same way, and say whether there was anything in it.
bool tk_read_proc_file(const char *path, char *text, size_t size);
bool tk_read_process_file(pid_t pid, const char *name, char *text, size_t size);
bool tk_read_task_file(pid_t pid, pid_t tid, const char *name, char *text, size_t size);

// How often a thread has given up the CPU of its own accord. If it has gone, `out` is left alone.
bool tk_read_task_sleeps(pid_t pid, pid_t tid, uint64_t *out);

typedef TK_ARRAY(pid_t) tk_id_list;

// These replace the list's contents, in rising order.
void tk_list_threads(pid_t pid, tk_id_list *out);
void tk_list_processes(tk_id_list *out);
bool tk_id_listed(const tk_id_list *list, pid_t id);

// A thread's id in its own pid namespace, or 0.
pid_t tk_innermost_tid(pid_t pid, pid_t tid);
