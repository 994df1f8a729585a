// Finds the descriptor that ended a call of poll, select or epoll_wait. The call's memory is read
// only when its result shows that the kernel has read it too.
#include "agent/waits/polls.h"

#include <poll.h>

#include "agent/waits/streams.h"

enum {
	FD_BITS = 24,
	FD_MASK = (1 << FD_BITS) - 1,
	WORD_BITS = 64,
};

struct ready {
	int fd; // -1 if it is not known.
	bool to_write;
	bool is_hung_up;
};

// Each has a descriptor in its low bits, under a hash of the epoll instance and the program's word.
// A later entry may take the place of an earlier one, which is then unknown.
static _Atomic uint64_t epoll_entries[8192];

static uint64_t hash_entry(int epoll_fd, const struct epoll_event *event)
{
	return tk_hash_add(tk_hash_u64((uint64_t)epoll_fd), event->data.u64);
}

void tk_poll_note_epoll_entry(int epoll_fd, int fd, const struct epoll_event *event)
{
	uint64_t hash = hash_entry(epoll_fd, event);
	if (fd <= FD_MASK)
		atomic_store_explicit(&epoll_entries[hash % TK_COUNT(epoll_entries)],
				      (hash & ~(uint64_t)FD_MASK) | (uint64_t)fd,
				      memory_order_relaxed);
}

// epoll lists events in the order in which they came.
static struct ready ready_in_epoll(int epoll_fd, const struct epoll_event *first)
{
	uint64_t hash = hash_entry(epoll_fd, first);
	uint64_t entry = epoll_entries[hash % TK_COUNT(epoll_entries)];
	return (struct ready){(entry ^ hash) >> FD_BITS ? -1 : (int)(entry & FD_MASK),
			      (first->events & (EPOLLIN | EPOLLOUT)) == EPOLLOUT,
			      first->events & (EPOLLHUP | EPOLLRDHUP | EPOLLERR)};
}

static struct ready ready_in_poll(const struct pollfd *fds, long count)
{
	for (long i = 0; i < count; i++) {
		int events = count == 1 && !fds[i].revents ? fds[i].events : fds[i].revents;
		if (events)
			return (struct ready){fds[i].fd, (events & (POLLIN | POLLOUT)) == POLLOUT,
					      fds[i].revents & (POLLHUP | POLLRDHUP | POLLERR)};
	}
	return (struct ready){-1};
}

// The kernel reads no further than its own table of descriptors, which `count` may exceed. So this
// keeps to the size of an fd_set, and looks at both sets together to stop at the first that is
// ready.
static struct ready ready_in_select(const uint64_t *reads, const uint64_t *writes, long count)
{
	for (long first = 0; first < TK_MIN(count, (long)FD_SETSIZE); first += WORD_BITS) {
		uint64_t readable = reads ? reads[first / WORD_BITS] : 0;
		uint64_t bits = readable ? readable : writes ? writes[first / WORD_BITS] : 0;
		if (bits)
			return (struct ready){(int)first + __builtin_ctzll(bits), !readable};
	}
	return (struct ready){-1};
}

static struct ready find_ready(const struct tk_poll_set *set, long result)
{
	if (set->kind == TK_SET_OF_POLL && (result || set->number == 1))
		return ready_in_poll(set->items, set->number);
	if (!result)
		return (struct ready){-1};
	return set->kind == TK_SET_OF_EPOLL ? ready_in_epoll((int)set->number, set->items)
					    : ready_in_select(set->items, set->writes, set->number);
}

void tk_poll_wait_end(struct tk_timed_wait *wait, const struct tk_poll_set *set, long result)
{
	wait->end_ns = wait->thread->calls.time_ns;
	if (tk_wait_stop(wait) < TK_SHORTEST_SLEEP_NS || (result < 0 && errno != EINTR))
		return;
	struct ready ready = result < 0 ? (struct ready){-1} : find_ready(set, result);
	if (result < 0)
		wait->on.type = TK_WAITED_SIGNAL;
	else if (set->kind != TK_SET_OF_EPOLL && !set->number)
		wait->on.type = TK_WAITED_TIMER;
	else if (ready.fd >= 0 && tk_stream_describe(wait, ready.fd) && ready.to_write)
		wait->on.flags |= TK_WAITED_TO_WRITE;
	wait->flags |= ready.is_hung_up ? TK_WAIT_HUNG_UP : 0;
	tk_wait_note_error(wait, result ? 0 : ETIMEDOUT);
	tk_wait_log(wait);
}
