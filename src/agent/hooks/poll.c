// Stands in for the calls that event loops wait in.
#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include "agent/system/hook.h"
#include "agent/threads/calls.h"
#include "agent/waits/polls.h"
#include "wire/calls.h"

// How many epoll instances have been created under each descriptor number, so that a new one is not
// taken for an earlier one. Large numbers share entries.
static _Atomic uint16_t epoll_generations[256];

static _Atomic uint16_t *generation_of(int fd)
{
	return &epoll_generations[(unsigned)fd % TK_COUNT(epoll_generations)];
}

static uint64_t epoll_object(int fd)
{
	return TK_OBJECT_IS_EPOLL | (uint64_t)*generation_of(fd) << 32 | (uint32_t)fd;
}

static int note_epoll(int fd)
{
	if (fd >= 0)
		++*generation_of(fd);
	return fd;
}

TK_HOOK(int, epoll_create, (int size))
{
	return note_epoll(TK_REAL(epoll_create)(size));
}

TK_HOOK(int, epoll_create1, (int flags))
{
	return note_epoll(TK_REAL(epoll_create1)(flags));
}

TK_HOOK(int, epoll_ctl, (int epoll_fd, int operation, int fd, struct epoll_event *event))
{
	int result = TK_REAL(epoll_ctl)(epoll_fd, operation, fd, event);
	if (!result && operation != EPOLL_CTL_DEL)
		tk_poll_note_epoll_entry(epoll_fd, fd, event);
	return result;
}

#define POLL_SET ((struct tk_poll_set){TK_SET_OF_POLL, (long)count, fds})
#define SELECT_SET ((struct tk_poll_set){TK_SET_OF_SELECT, count, reads, writes})
#define EPOLL_SET ((struct tk_poll_set){TK_SET_OF_EPOLL, fd, events})

// A timeout that is passed by address is not read: the kernel answers a bad one with EFAULT. An old
// glibc lacks epoll_pwait2, which a program may now find all the same.
#define POLL_HOOK(name, parameters, arguments, waits_on, is_instant, set)                    \
	TK_HOOK(int, name, parameters)                                                       \
	{                                                                                    \
		struct tk_agent_thread *thread = tk_calls_enter(&(struct tk_poll_call){      \
			.function = TK_REAL(name),                                           \
			.caller = (uintptr_t)__builtin_return_address(0),                    \
			.sp = (uintptr_t)__builtin_dwarf_cfa(),                              \
			.object = (uint64_t)(waits_on),                                      \
			.instant = (is_instant),                                             \
		});                                                                          \
		struct tk_timed_wait wait;                                                   \
		tk_poll_wait_begin(&wait, (is_instant) ? NULL : thread);                     \
		int result = TK_REAL(name) ? TK_REAL(name) arguments : (errno = ENOSYS, -1); \
		tk_calls_leave(thread);                                                      \
		if (wait.thread)                                                             \
			tk_poll_wait_end(&wait, &(set), result);                             \
		return result;                                                               \
	}

POLL_HOOK(poll, (struct pollfd * fds, nfds_t count, int timeout_ms), (fds, count, timeout_ms), fds,
	  !timeout_ms, POLL_SET)
POLL_HOOK(__poll_chk, (struct pollfd * fds, nfds_t count, int timeout_ms, size_t size),
	  (fds, count, timeout_ms, size), fds, !timeout_ms, POLL_SET)
POLL_HOOK(ppoll,
	  (struct pollfd * fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask),
	  (fds, count, timeout, mask), fds, false, POLL_SET)
POLL_HOOK(__ppoll_chk,
	  (struct pollfd * fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask,
	   size_t size),
	  (fds, count, timeout, mask, size), fds, false, POLL_SET)
POLL_HOOK(select,
	  (int count, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *timeout),
	  (count, reads, writes, errors, timeout), reads, false, SELECT_SET)
POLL_HOOK(pselect,
	  (int count, fd_set *reads, fd_set *writes, fd_set *errors, const struct timespec *timeout,
	   const sigset_t *mask),
	  (count, reads, writes, errors, timeout, mask), reads, false, SELECT_SET)
POLL_HOOK(epoll_wait, (int fd, struct epoll_event *events, int count, int timeout_ms),
	  (fd, events, count, timeout_ms), epoll_object(fd), !timeout_ms, EPOLL_SET)
POLL_HOOK(epoll_pwait,
	  (int fd, struct epoll_event *events, int count, int timeout_ms, const sigset_t *mask),
	  (fd, events, count, timeout_ms, mask), epoll_object(fd), !timeout_ms, EPOLL_SET)
POLL_HOOK(epoll_pwait2,
	  (int fd, struct epoll_event *events, int count, const struct timespec *timeout,
	   const sigset_t *mask),
	  (fd, events, count, timeout, mask), epoll_object(fd), false, EPOLL_SET)

long tk_poll_through_syscall(const void *real, uintptr_t caller, uintptr_t sp, const long words[7])
{
	long number = words[0];
	bool selects = number == SYS_select || number == SYS_pselect6;
	bool polls = number == SYS_poll || number == SYS_ppoll;
	struct tk_agent_thread *thread = tk_calls_enter(&(struct tk_poll_call){
		.function = real,
		.caller = caller,
		.sp = sp,
		.object = selects || polls ? (uint64_t)words[1 + selects]
					   : epoll_object((int)words[1]),
		.instant = number == SYS_poll
				   ? !(int)words[3]
				   : (number == SYS_epoll_wait || number == SYS_epoll_pwait) &&
					     !(int)words[4],
	});
	struct tk_timed_wait wait;
	tk_poll_wait_begin(&wait, thread);
	long result = ((long (*)(long, ...))real)(number, words[1], words[2], words[3], words[4],
						  words[5], words[6]);
	tk_calls_leave(thread);
	struct tk_poll_set set = {selects ? TK_SET_OF_SELECT : TK_SET_OF_EPOLL, (int)words[1],
				  (const void *)words[2], (const void *)words[3]};
	if (polls)
		set = (struct tk_poll_set){TK_SET_OF_POLL, (int)words[2], (const void *)words[1]};
	if (wait.thread)
		tk_poll_wait_end(&wait, &set, result);
	return result;
}
