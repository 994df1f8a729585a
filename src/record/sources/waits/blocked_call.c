// Reads a system call's arguments, and the descriptor or memory that they refer to.
#include "record/sources/waits/blocked_call.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <string.h>
#include <sys/wait.h>

#include "base/prefix.h"
#include "process/memory.h"
#include "record/model/tasks.h"
#include "record/sources/waits/futexes.h"
#include "record/sources/waits/sockets.h"
#include "record/sources/waits/state.h"
#include "record/sources/waits/targets.h"
#include "record/system/recording_clock.h"
#include "wire/calls.h"
#include "wire/shared.h"

// AArch64 has only the newer calls. No call has these numbers.
#ifndef SYS_pause
#define SYS_pause (-5)
#define SYS_open (-6)
#define SYS_vfork (-7)
#endif

enum {
	// The frames between a hook and its system call take less than this.
	HOOK_FRAMES_BYTES = 2048,
	MOST_PATH_BYTES = 512,
};

struct blocked_call {
	struct tk_recording *recording;
	const struct tk_recorded_thread *thread;
	const uint64_t *args;
	struct tk_waited on;
	char *text; // May be NULL.
};

static void describe_descriptor(struct blocked_call *call, uint64_t number, bool writes)
{
	int fd = (int)number;
	TK_AUTO(free) char *link = tk_format("/proc/%d/fd/%d", call->thread->tid, fd);
	char target[MOST_PATH_BYTES];
	ssize_t length = readlink(link, target, sizeof target - 1);
	if (length <= 0)
		return;
	target[length] = 0;
	call->text = tk_strdup(target);
	const char *pipe = tk_after_prefix(target, "pipe:[");
	const char *socket = tk_after_prefix(target, "socket:[");
	// The file may be on a server that does not answer, which is why the thread waits.
	struct statx status;
	if (socket)
		call->on = tk_socket_describe(call->recording, call->thread, fd,
					      strtoull(socket, NULL, 10));
	else if (pipe)
		call->on = (struct tk_waited){TK_WAITED_PIPE, .id = strtoull(pipe, NULL, 10)};
	else if (!strcmp(target, "anon_inode:[eventfd]"))
		call->on = (struct tk_waited){TK_WAITED_EVENTFD, .id = (uint64_t)fd};
	else if (!strcmp(target, "anon_inode:[signalfd]"))
		call->on.type = TK_WAITED_SIGNAL;
	else if (!strcmp(target, "anon_inode:[timerfd]"))
		call->on.type = TK_WAITED_TIMER;
	else if (!statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &status) &&
		 S_ISFIFO(status.stx_mode))
		call->on = (struct tk_waited){TK_WAITED_PIPE, .id = status.stx_ino};
	else
		call->on.type = TK_WAITED_FILE;
	call->on.flags = writes ? TK_WAITED_TO_WRITE : 0;
}

// A relative path is given as the program gave it.
static void describe_path(struct blocked_call *call, uint64_t address)
{
	char path[MOST_PATH_BYTES];
	ssize_t length = tk_remote_read(call->thread->tid, address, path, sizeof path);
	if (length <= 0)
		return;
	call->on.type = TK_WAITED_FILE;
	call->text = tk_strndup(path, strnlen(path, (size_t)length));
}

// glibc joins a thread by waiting for the kernel to clear a word that holds the thread's id.
static void describe_futex(struct blocked_call *call)
{
	const uint64_t *args = call->args;
	bool is_shared = !(args[1] & FUTEX_PRIVATE_FLAG);
	pid_t expected = (pid_t)args[2];
	// Other futexes hold small numbers, as the ids of a new pid namespace are.
	if (is_shared && expected > 2 && tk_thread_find_own(call->thread->process, expected))
		call->on = (struct tk_waited){TK_WAITED_THREAD, .id = (uint64_t)expected};
	else
		call->on = (struct tk_waited){TK_WAITED_FUTEX, is_shared ? TK_WAITED_SHARED : 0,
					      .id = args[0]};
}

static void describe_poll(struct blocked_call *call)
{
	struct pollfd only;
	uint32_t count = (uint32_t)call->args[1];
	call->on.type = count ? TK_WAITED_POLL : TK_WAITED_TIMER;
	if (count == 1 &&
	    tk_remote_read(call->thread->tid, call->args[0], &only, sizeof only) == sizeof only)
		describe_descriptor(call, (uint64_t)only.fd,
				    (only.events & (POLLIN | POLLOUT)) == POLLOUT);
}

static void describe_child(struct blocked_call *call, pid_t pid)
{
	call->on = (struct tk_waited){TK_WAITED_CHILD, pid > 0 ? 0 : TK_WAITED_ANY_CHILD,
				      .id = (uint64_t)TK_MAX(pid, 0)};
}

static void describe_io(struct blocked_call *call, long number)
{
	const uint64_t *args = call->args;
	switch (number) {
	case SYS_read:
	case SYS_readv:
	case SYS_pread64:
	case SYS_preadv:
	case SYS_preadv2:
	case SYS_recvfrom:
	case SYS_recvmsg:
	case SYS_recvmmsg:
	case SYS_accept:
	case SYS_accept4:
	case SYS_getdents64:
	case SYS_ioctl:
	case SYS_fcntl:
	case SYS_flock:
	case SYS_fsync:
	case SYS_fdatasync:
	case SYS_sync_file_range:
	case SYS_ftruncate:
	case SYS_fallocate:
	case SYS_copy_file_range:
	case SYS_io_uring_enter:
		return describe_descriptor(call, args[0], false);
	case SYS_write:
	case SYS_writev:
	case SYS_pwrite64:
	case SYS_pwritev:
	case SYS_pwritev2:
	case SYS_sendto:
	case SYS_sendmsg:
	case SYS_sendmmsg:
	case SYS_sendfile:
	case SYS_connect:
		return describe_descriptor(call, args[0], true);
	case SYS_open:
		return describe_path(call, args[0]);
	case SYS_openat:
	case SYS_newfstatat:
	case SYS_statx:
	case SYS_unlinkat:
		return describe_path(call, args[1]);
	default:
		return;
	}
}

static void describe(struct blocked_call *call, long number)
{
	const uint64_t *args = call->args;
	switch (number) {
	case SYS_futex:
		return describe_futex(call);
	case SYS_wait4:
		return describe_child(call, (pid_t)args[0]);
	case SYS_waitid:
		return describe_child(call, (int)args[0] == P_PID ? (pid_t)args[1] : 0);
	case SYS_poll:
	case SYS_ppoll:
		return describe_poll(call);
	case SYS_select:
	case SYS_pselect6:
		call->on.type = (int)args[0] ? TK_WAITED_POLL : TK_WAITED_TIMER;
		return;
	case SYS_epoll_wait:
	case SYS_epoll_pwait:
	case SYS_epoll_pwait2:
		call->on.type = TK_WAITED_POLL;
		return;
	case SYS_nanosleep:
	case SYS_clock_nanosleep:
		call->on.type = TK_WAITED_TIMER;
		return;
	case SYS_pause:
	case SYS_rt_sigsuspend:
	case SYS_rt_sigtimedwait:
		call->on.type = TK_WAITED_SIGNAL;
		return;
	case SYS_vfork:
	case SYS_clone:
	case SYS_clone3:
		call->text = tk_strdup("start of a child");
		return;
	case -1:
		call->text = tk_strdup("page fault or stop");
		return;
	default:
		return describe_io(call, number);
	}
}

uint64_t tk_timed_wait_start(const struct tk_recorded_thread *thread)
{
	return thread->slot ? atomic_load(&thread->slot->wait.start_ns) : 0;
}

void tk_follow_runtime_lock_holder(const struct tk_recorded_thread *thread, uint32_t *awaited)
{
	uint64_t start_ns = tk_timed_wait_start(thread);
	if (!start_ns || thread->slot->wait.holder.waiter_start_ns != start_ns)
		return;
	const struct tk_lock_holder *found = &thread->slot->wait.holder;
	// As a process ends, its threads are ended one by one, so the holder may be gone already.
	const struct tk_recorded_thread *holder = tk_thread_find_own(thread->process, found->tid);
	if (holder)
		*awaited = tk_timed_wait_start(holder) == found->holder_start_ns ? holder->row
										 : TK_NONE;
}

// The hook knows a condition variable from its futex, and a runtime's name for it.
static bool take_from_agent(struct blocked_call *call, const struct tk_remote_stack *stack,
			    uint64_t timed_start)
{
	const struct tk_current_wait *current = &call->thread->slot->wait;
	struct tk_waited on = current->on;
	struct tk_wait_name name = current->name;
	if (stack &&
	    !(stack->frames.count && current->sp - stack->frames.items[0].sp < HOOK_FRAMES_BYTES))
		return false;
	if (tk_timed_wait_start(call->thread) != timed_start)
		return false;
	bool proc_knows_more =
		on.type == TK_WAITED_FILE || on.type == TK_WAITED_PIPE || on.type == TK_WAITED_POLL;
	if (stack && proc_knows_more)
		return true;
	call->on = on;
	call->text =
		on.named_as ? tk_strndup(name.text, strnlen(name.text, sizeof name.text)) : NULL;
	return true;
}

struct tk_seen_wait tk_describe_blocked_call(struct tk_recording *recording,
					     const struct tk_recorded_thread *thread,
					     const struct tk_remote_stack *stack,
					     uint64_t timed_start, uint64_t *mutex)
{
	struct blocked_call call = {recording, thread, stack ? stack->arguments : NULL};
	struct tk_seen_wait seen = {0};
	if (timed_start && take_from_agent(&call, stack, timed_start))
		seen.timed_since_ns = TK_MAX(tk_recording_time(recording, timed_start), TK_US);
	if (stack && !call.on.type)
		describe(&call, stack->syscall);
	if (seen.timed_since_ns && call.on.type == TK_WAITED_POLL)
		tk_sockets_prepare(recording, thread);
	TK_AUTO(free) char *text = call.text;
	const struct tk_runtime_findings *found = stack ? &stack->findings : NULL;
	if (found && found->lock.size)
		tk_futexes_name(thread->process, found->lock.address, found->lock.size,
				TK_WAIT_MUTEX, found->lock_name);
	seen.target = tk_wait_target_of(recording, thread, &call.on, text ? text : "", true);
	*mutex = stack && call.on.type == TK_WAITED_FUTEX ? call.on.id : 0;
	if (*mutex)
		seen.target.awaited = tk_futex_holder(thread, *mutex);
	else if (call.on.named_as)
		tk_follow_runtime_lock_holder(thread, &seen.target.awaited);
	const struct tk_recorded_thread *holder =
		found && found->lock_holder && call.on.id - found->lock.address < found->lock.size
			? tk_thread_find_own(thread->process, found->lock_holder)
			: NULL;
	if (holder && holder != thread)
		tk_wait_target_set_holder(&seen.target, holder->row);
	return seen;
}
