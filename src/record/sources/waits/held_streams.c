// Lists the pipes and Unix sockets that a process has open.
#include "record/sources/waits/held_streams.h"

#include <dirent.h>

#include "base/prefix.h"
#include "record/sources/waits/sockets.h"
#include "record/sources/waits/state.h"

enum {
	// A child is given its streams under low numbers.
	MOST_DESCRIPTORS = 16,
	// By then it has closed those that were only its parent's.
	SECOND_ROUND = 8,
};

void tk_held_streams_poll(struct tk_recording *recording, struct tk_recorded_process *process)
{
	bool is_due = !process->rounds || process->rounds == SECOND_ROUND;
	int64_t began_ns = is_due ? tk_wait_sources_begin_search(recording) : 0;
	if (!began_ns)
		return;
	TK_AUTO(free) char *folder = tk_format("/proc/%d/fd", process->pid);
	DIR *list = opendir(folder);
	size_t count = 0;
	const struct dirent *entry;
	for (int i = 0; list && i < MOST_DESCRIPTORS && (entry = readdir(list)); i++) {
		char link[32] = "";
		if (readlinkat(dirfd(list), entry->d_name, link, sizeof link - 1) <= 0)
			continue;
		const char *pipe = tk_after_prefix(link, "pipe:[");
		const char *inode = pipe ? pipe : tk_after_prefix(link, "socket:[");
		if (!inode)
			continue;
		struct tk_waited stream = {pipe ? TK_WAITED_PIPE : TK_WAITED_UNIX,
					   .id = strtoull(inode, NULL, 10)};
		if (!pipe)
			tk_socket_find_peer(recording, stream.id);
		// One that is exiting has none left, and keeps its earlier list.
		process->held_streams.count = count++;
		TK_PUSH(process->held_streams, tk_stream_id(&stream, 0));
	}
	if (list)
		closedir(list);
	tk_wait_sources_end_search(recording, began_ns);
}
