// Reads /proc/PID/fd.
#include "process/descriptors.h"

#include <stdio.h>
#include <unistd.h>

bool tk_descriptors_next(struct tk_descriptors *list)
{
	if (!list->folder) {
		snprintf(list->target, sizeof list->target, "/proc/%d/fd", list->task);
		list->folder = opendir(list->target);
	}
	const struct dirent *entry;
	while (list->folder && list->count < list->most && (entry = readdir(list->folder))) {
		ssize_t length = readlinkat(dirfd(list->folder), entry->d_name, list->target,
					    sizeof list->target - 1);
		if (length <= 0)
			continue;
		list->target[length] = 0;
		list->name = entry->d_name;
		list->count++;
		return true;
	}
	return false;
}

void tk_auto_descriptors(struct tk_descriptors *list)
{
	if (list->folder)
		closedir(list->folder);
}
