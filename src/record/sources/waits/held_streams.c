// Lists the pipes and Unix sockets that a process has open.
#include "record/sources/waits/held_streams.h"

#include "base/prefix.h"
#include "process/descriptors.h"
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
	TK_AUTO(descriptors) struct tk_descriptors list = {process->pid, MOST_DESCRIPTORS};
	size_t count = 0;
	while (tk_descriptors_next(&list)) {
		const char *pipe = tk_after_prefix(list.target, "pipe:[");
		const char *inode = pipe ? pipe : tk_after_prefix(list.target, "socket:[");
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
	tk_wait_sources_end_search(recording, began_ns);
}
