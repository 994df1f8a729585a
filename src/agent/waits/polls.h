// Logs a call of poll, select or epoll_wait as a wait for the descriptor that ended it.
#pragma once

#include <sys/epoll.h>

#include "agent/waits/waits.h"

// What such a call was given, and what it has changed.
struct tk_poll_set {
	enum {
		TK_SET_OF_POLL,
		TK_SET_OF_SELECT,
		TK_SET_OF_EPOLL,
	} kind;
	long number;        // Of pollfds, or of select's bits; or epoll's descriptor.
	const void *items;  // The pollfds, select's set for reading, or epoll's events.
	const void *writes; // select's set for writing.
};

// `thread` is from tk_calls_enter(), which has just read the clock.
TK_INLINE void tk_poll_wait_begin(struct tk_timed_wait *wait, struct tk_agent_thread *thread)
{
	wait->thread = NULL;
	if (!thread || !tk_waits_thread())
		return;
	tk_wait_begin_at(wait, thread, NULL, (struct tk_waited){TK_WAITED_POLL},
			 thread->calls.time_ns);
	wait->flags = TK_WAIT_IN_POLL;
}

// Call it after tk_calls_leave(), unless the wait has no thread.
void tk_poll_wait_end(struct tk_timed_wait *wait, const struct tk_poll_set *set, long result);

// epoll gives back only a word of the program's, so this notes which descriptor that stands for.
void tk_poll_note_epoll_entry(int epoll_fd, int fd, const struct epoll_event *event);
