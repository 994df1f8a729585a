// Turns calls on descriptors into waits and wakes.
#include "agent/waits/streams.h"

TK_INLINE bool can_wake(const struct tk_descriptor *known)
{
	return tk_is_stream(&known->is) || known->is.type == TK_WAITED_EVENTFD;
}

TK_INTERCEPT void tk_stream_note_write(struct tk_agent_thread *thread, int fd, const void *function)
{
	struct tk_descriptor *cached = tk_descriptor_cached(thread, fd);
	if (cached && !can_wake(cached) && tk_descriptor_use(cached))
		return;
	uint64_t now_ns = tk_now_ns();
	const struct tk_descriptor *known =
		tk_descriptor_find(thread, fd, now_ns, TK_LOOKUP_FOR_WAKE);
	if (!known || !can_wake(known))
		return;
	bool is_stream = tk_is_stream(&known->is);
	tk_wake_log(&(struct tk_wake){thread, tk_origin_here(function), now_ns,
				      is_stream ? TK_WAKE_DATA : TK_WAKE_EVENTFD,
				      is_stream ? known->stream_id : known->is.id, 1});
}

void tk_stream_note_room(int fd, const void *function)
{
	struct tk_agent_thread *thread = tk_waits_thread();
	const struct tk_descriptor *known = thread ? tk_descriptor_cached(thread, fd) : NULL;
	if (known && tk_is_stream(&known->is))
		tk_wake_log(&(struct tk_wake){thread, tk_origin_here(function), tk_now_ns(),
					      TK_WAKE_ROOM, known->stream_id, 1});
}

const struct tk_descriptor *tk_stream_describe(struct tk_timed_wait *wait, int fd)
{
	bool is_long = wait->end_ns - wait->start_ns >= TK_LONG_WAIT_NS;
	const struct tk_descriptor *known =
		tk_descriptor_find(wait->thread, fd, wait->end_ns,
				   is_long ? TK_LOOKUP_FOR_LONG_WAIT : TK_LOOKUP_FOR_READ);
	if (known) {
		wait->on = known->is;
		wait->fd = fd;
	}
	return known;
}

void tk_stream_end_read(struct tk_timed_wait *wait, size_t bytes, int error)
{
	// Copying takes up to a nanosecond for each byte.
	if (tk_wait_stop(wait) < TK_SHORTEST_SLEEP_NS + bytes)
		return;
	if (wait->on.type == TK_WAITED_FILE && !wait->on.id) {
		const struct tk_descriptor *known = tk_stream_describe(wait, wait->fd);
		if (!known || !known->blocks)
			return;
	}
	if (!bytes && !error)
		wait->flags |= TK_WAIT_HUNG_UP;
	tk_wait_note_error(wait, error == EAGAIN ? ETIMEDOUT : error);
	tk_wait_log(wait);
}
