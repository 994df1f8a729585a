// Lists the descriptors that a process has open.
//
//	TK_AUTO(descriptors) struct tk_descriptors list = {task, .most = 256};
//	while (tk_descriptors_next(&list))
//		puts(list.target);
#pragma once

#include <dirent.h>
#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

struct tk_descriptors {
	pid_t task;   // Any live thread of the process.
	size_t most;  // It stops after so many.
	size_t count; // So far.
	DIR *folder;
	// Of the current one: its name in that folder, and its link, such as a path or "pipe:[7]".
	const char *name;
	char target[PATH_MAX];
};

bool tk_descriptors_next(struct tk_descriptors *list);
void tk_auto_descriptors(struct tk_descriptors *list);
