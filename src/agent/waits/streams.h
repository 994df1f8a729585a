// Logs reads and writes of pipes, sockets and the like, as waits and as wakes.
#pragma once

#include "agent/waits/descriptors.h"
#include "agent/waits/waits.h"
#include "agent/waits/wakes.h"

TK_INLINE bool tk_is_stream(const struct tk_waited *what)
{
	return what->type == TK_WAITED_PIPE || what->type == TK_WAITED_INET ||
	       what->type == TK_WAITED_UNIX;
}

// The thread is about to write to `fd`. May be called from an interceptor.
void tk_stream_note_write(struct tk_agent_thread *thread, int fd, const void *function);

// Like tk_wait_begin(), for a call that reads from `fd`. One that cannot wait is not timed.
TK_INLINE void tk_stream_begin_read(struct tk_timed_wait *wait, struct tk_agent_thread *thread,
				    const void *function, int fd)
{
	wait->thread = NULL;
	struct tk_descriptor *cached = thread ? tk_descriptor_cached(thread, fd) : NULL;
	if (!thread || (cached && !cached->blocks && tk_descriptor_use(cached)))
		return;
	uint64_t now_ns = tk_now_ns();
	const struct tk_descriptor *known =
		tk_descriptor_find(thread, fd, now_ns, TK_LOOKUP_FOR_READ);
	if (known && !known->blocks)
		return;
	tk_wait_begin_at(wait, thread, function,
			 known ? known->is : (struct tk_waited){TK_WAITED_FILE}, now_ns);
	wait->fd = fd;
}

// For a read that was timed. `error` is its errno, or 0.
void tk_stream_end_read(struct tk_timed_wait *wait, size_t bytes, int error);

// The thread has read enough from `fd` to make room for a writer.
void tk_stream_note_room(int fd, const void *function);

// Sets the object of a wait that has been stopped to `fd`, if that can be looked up.
const struct tk_descriptor *tk_stream_describe(struct tk_timed_wait *wait, int fd);
