// Gets a waiting thread's stack pointer and address from /proc, and walks copies of its stack.
#include "process/stack.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "process/frame_recovery.h"
#include "process/memory.h"
#include "process/proc_files.h"

// Most stacks fit in the first piece, and each page that is copied costs.
enum {
	PAGE = 4096,
	LARGEST_PIECE = 256 << 10,
	MAX_FRAMES = 1 << 22
};

struct remote_target {
	struct tk_space_target code;
	struct tk_remote_stack *stack;
	pid_t tid;
	struct tk_window piece;
	uint64_t piece_size;
	// Unless NULL, its counts are read after each piece of its stack, so a short wait need not
	// outlast the walk.
	const struct tk_remote_thread *thread;
};

static bool find_stack(struct tk_unwind_target *target, uint64_t address, struct tk_window *out)
{
	struct remote_target *remote = (struct remote_target *)target;
	if (!tk_window_holds(&remote->piece, address, 8)) {
		// A frame's saved registers lie just below its return address, which is read first.
		uint64_t start = address - TK_MIN(address % PAGE, 256U);
		uint64_t size = PAGE - start % PAGE + remote->piece_size;
		TK_RESERVE(remote->stack->copy, size);
		ssize_t got = tk_remote_read(remote->tid, start, remote->stack->copy.items, size);
		int read_errno = errno;
		if (remote->thread)
			tk_remote_schedstat(remote->thread, &remote->stack->schedstat);
		errno = read_errno;
		remote->piece = (struct tk_window){start, start + (uint64_t)TK_MAX(got, 0),
						   remote->stack->copy.items};
		remote->piece_size = TK_MIN(4 * remote->piece_size, (uint64_t)LARGEST_PIECE);
	}
	*out = remote->piece;
	return out->end > out->start;
}

static uint64_t recover_fp(struct tk_unwind_target *target, const struct tk_frame_regs *frame,
			   uint64_t frame_key)
{
	struct remote_target *remote = (struct remote_target *)target;
	// The search makes walks of its own, which must not start another.
	target->recover_fp = NULL;
	uint64_t fp = tk_recover_frame_pointer(target, remote->tid, frame, frame_key,
					       &remote->stack->frame_sizes);
	target->recover_fp = recover_fp;
	return fp;
}

// See tk_mixed_walk_is_torn().
static void drop_managed_frames(struct tk_remote_stack *stack)
{
	struct tk_remote_frame *frames = stack->frames.items;
	size_t count = 0, outermost = 0;
	for (size_t i = 0; i < stack->frames.count; i++)
		outermost = tk_frame_key_is_managed(frames[i].frame_key) ? i : outermost;
	for (size_t i = 0; i < stack->frames.count; i++) {
		if (i != outermost && tk_frame_key_is_managed(frames[i].frame_key))
			continue;
		frames[count] = frames[i];
		frames[count++].frame_key =
			i == outermost ? tk_managed_key(TK_NAME_TORN, 0, 0) : frames[i].frame_key;
	}
	stack->frames.count = count;
}

bool tk_remote_stack_fill(struct tk_remote_stack *stack, struct tk_space_target *target,
			  struct tk_runtime_thread thread, struct tk_walk *walk)
{
	struct tk_mixed_walk mixed;
	stack->findings = (struct tk_runtime_findings){0};
	for (int tries = 0; tries <= TK_MAX_RUNTIMES; tries++) {
		stack->frames.count = 0;
		tk_walk_start(walk, &target->target, thread.regs);
		tk_address_space_start_walk(target->space, &mixed, walk, &thread);
		while (stack->frames.count < MAX_FRAMES && tk_mixed_walk_next(&mixed))
			TK_PUSH(stack->frames, {walk->frame_key, walk->sp, walk->cfa});
		if (tk_address_space_end_walk(target->space, &mixed, &stack->findings))
			break;
	}
	stack->whole = walk->end == TK_WALK_OUTERMOST;
	stack->guessed = walk->guessed;
	if (tk_mixed_walk_is_torn(&mixed))
		drop_managed_frames(stack);
	return mixed.outermost;
}

static bool walk_stack(struct tk_remote_stack *stack, struct tk_address_space *space, pid_t tid,
		       const struct tk_regs *regs, const struct tk_remote_thread *thread)
{
	struct remote_target remote = {
		.code = tk_address_space_target(space, find_stack),
		.stack = stack,
		.tid = tid,
		.piece_size = PAGE,
		.thread = thread,
	};
	uint64_t turns = stack->schedstat.turns;
	stack->frames.count = 0;
	stack->whole = stack->guessed = false;
	stack->findings = (struct tk_runtime_findings){0};
	struct tk_window first;
	if (!find_stack(&remote.code.target, regs->value[TK_REG_SP], &first) &&
	    (errno == EPERM || errno == ESRCH))
		return false;
	if (stack->schedstat.turns != turns)
		return true;

	tk_address_space_begin(space, tid);
	remote.code.target.recover_fp = recover_fp;
	struct tk_walk walk;
	if (tk_remote_stack_fill(stack, &remote.code, (struct tk_runtime_thread){regs, tid},
				 &walk) &&
	    thread)
		tk_remote_schedstat(thread, &stack->schedstat);
	return true;
}

bool tk_remote_stack_walk(struct tk_remote_stack *stack, struct tk_address_space *space, pid_t tid,
			  const struct tk_regs *regs)
{
	return walk_stack(stack, space, tid, regs, NULL);
}

// Reads a one-line file of the thread's. On failure, errno says why.
static bool read_line(pid_t tid, int fd, const char *name, char *out, size_t size)
{
	TK_AUTO(close) int opened = -1;
	if (fd < 0)
		fd = opened = tk_open_task_file(tid, tid, name);
	return tk_reread_text(fd, out, size) >= 0;
}

bool tk_remote_schedstat(const struct tk_remote_thread *thread, struct tk_schedstat *out)
{
	char line[80];
	bool read = read_line(thread->tid, thread->schedstat_fd, "schedstat", line, sizeof line);
	char *at = line;
	out->running_ns = strtoull(at, &at, 10);
	out->ready_ns = strtoull(at, &at, 10);
	out->turns = strtoull(at, &at, 10);
	return read;
}

static enum tk_remote_state state_of_errno(void)
{
	return errno == ESRCH || errno == ENOENT ? TK_REMOTE_GONE : TK_REMOTE_HIDDEN;
}

// The line is "running", "-1 SP PC", or a system call's number and six arguments before those two.
static enum tk_remote_state parse_syscall(char *line, struct tk_remote_stack *stack,
					  struct tk_regs *regs)
{
	char *at;
	stack->syscall = strtol(line, &at, 10);
	if (at == line)
		return TK_REMOTE_RUNNING;
	*regs = (struct tk_regs){0};
	memset(stack->arguments, 0, sizeof stack->arguments);
	if (stack->syscall != -1) {
		for (size_t i = 0; i < TK_COUNT(stack->arguments); i++)
			stack->arguments[i] = strtoull(at, &at, 16);
		tk_regs_from_syscall(stack->arguments, regs);
	}
	tk_regs_set(regs, TK_REG_SP, strtoull(at, &at, 16));
	regs->pc = strtoull(at, &at, 16);
	return regs->pc ? TK_REMOTE_WAITING : TK_REMOTE_GONE;
}

enum tk_remote_state tk_remote_stack_read(struct tk_remote_stack *stack,
					  struct tk_address_space *space,
					  const struct tk_remote_thread *thread,
					  const struct tk_schedstat *counts)
{
	struct tk_schedstat before = counts ? *counts : (struct tk_schedstat){0};
	if (!counts)
		tk_remote_schedstat(thread, &before);
	stack->frames.count = 0;
	stack->schedstat = before;

	char line[256];
	if (!read_line(thread->tid, thread->syscall_fd, "syscall", line, sizeof line))
		return state_of_errno();
	struct tk_regs regs;
	enum tk_remote_state state = parse_syscall(line, stack, &regs);
	if (state != TK_REMOTE_WAITING)
		return state;
	if (!walk_stack(stack, space, thread->tid, &regs, thread))
		return state_of_errno();

	// A thread is counted a turn before it runs. Without that count, all that can be asked is
	// whether it is still in the same call.
	char again[sizeof line];
	if (before.turns
		    ? stack->schedstat.turns == before.turns
		    : read_line(thread->tid, thread->syscall_fd, "syscall", again, sizeof again) &&
			      !strcmp(line, again))
		return TK_REMOTE_WAITING;
	stack->frames.count = 0;
	return TK_REMOTE_WOKE;
}

void tk_remote_stack_release(struct tk_remote_stack *stack)
{
	TK_CLEAR(stack->frames);
	TK_CLEAR(stack->copy);
	tk_map_release(&stack->frame_sizes);
}
