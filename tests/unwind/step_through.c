// Usage: step_through PROGRAM
//
// Runs a program one instruction at a time, from the loader's first to each task's last, and walks
// every stack. The truth to compare with needs no tables: it is the calls seen and not yet returned
// from. Prints "wrong|cut PATH ADDRESS" for each stack that differs, then "steps N".
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "process/memory.h"
#include "process/stack.h"

// The program's stacks lie further apart than this.
enum {
	STACK_SIZE = 512 << 10
};

struct call {
	uint64_t slot; // Of its return address.
	uint64_t return_address;
	uint64_t interrupted_sp; // Only for a signal.
};

struct task {
	pid_t tid;
	struct user_regs_struct last;
	bool signalled;
	size_t count;
	struct call calls[256];
};

static struct task tasks[8];
static size_t task_count;
static struct tk_binaries *binaries;
static struct tk_address_space *space; // The program's tasks all share their memory.
static struct tk_remote_stack stack;

static struct task *find_task(pid_t tid)
{
	for (size_t i = 0; i < task_count; i++)
		if (tasks[i].tid == tid)
			return &tasks[i];
	// The first task runs nothing more until the new one has stopped, and vfork keeps its
	// stack.
	tasks[task_count] = tasks[0];
	tasks[task_count].tid = tid;
	return &tasks[task_count++];
}

static bool same_stack(uint64_t a, uint64_t b)
{
	return a - b + STACK_SIZE < 2UL * STACK_SIZE;
}

static void track_calls(struct task *task, const struct user_regs_struct *regs)
{
	size_t kept = 0;
	for (size_t i = 0; i < task->count; i++) {
		struct call call = task->calls[i];
		bool in_vfork = call.return_address == regs->rdi &&
				call.return_address != regs->rip && call.slot + 8 == regs->rsp;
		uint64_t top = call.slot + (call.interrupted_sp ? 8 : 0);
		bool resumed = call.interrupted_sp == regs->rsp;
		if (!resumed && (top >= regs->rsp || !same_stack(top, regs->rsp) || in_vfork))
			task->calls[kept++] = call;
	}
	task->count = kept;

	uint64_t top = 0;
	tk_remote_read(task->tid, regs->rsp, &top, sizeof top);
	bool called = regs->rsp == task->last.rsp - 8 && top - task->last.rip - 2 < 14 &&
		      regs->rip != top;
	if (called || task->signalled)
		task->calls[task->count++] =
			(struct call){regs->rsp, top, task->signalled ? task->last.rsp : 0};
	task->last = *regs;
}

// A coroutine has one frame more than it has calls: makecontext planted its return address.
static bool is_true_stack(const struct task *task, bool *too_short)
{
	uint64_t sp = task->last.rsp;
	size_t depth = 0;
	for (size_t i = task->count; i--;) {
		const struct call *call = &task->calls[i];
		if (!same_stack(call->slot, sp))
			continue;
		uint64_t cfas[] = {call->slot + 8, call->interrupted_sp};
		bool in_trampoline = call->interrupted_sp && sp > call->slot;
		for (size_t k = in_trampoline; k < 2 && cfas[k]; k++, depth++) {
			*too_short = depth + 1 >= stack.frames.count && !stack.whole;
			if (depth >= stack.frames.count || stack.frames.items[depth].cfa != cfas[k])
				return false;
			sp = cfas[k];
		}
	}
	*too_short = !stack.whole;
	size_t extra = stack.frames.count - depth - 1;
	return stack.whole && (extra == 0 || (extra == 1 && task == tasks &&
					      !same_stack(sp, task->calls[0].slot)));
}

static void check_step(struct task *task)
{
	struct user_regs_struct r;
	if (ptrace(PTRACE_GETREGS, task->tid, NULL, &r))
		return;
	track_calls(task, &r);
	struct tk_regs regs = {
		.value = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9, r.r10,
			  r.r11, r.r12, r.r13, r.r14, r.r15},
		.known = 0xffff,
		.pc = r.rip,
	};
	bool too_short = false;
	if (!tk_remote_stack_walk(&stack, space, task->tid, &regs) ||
	    is_true_stack(task, &too_short))
		return;
	uint64_t address;
	const struct tk_binary_info *binary =
		tk_binaries_locate(binaries, stack.frames.items[0].frame_key, &address);
	printf("%s %s %#lx\n", too_short ? "cut" : "wrong", binary ? binary->path : "?", address);
}

// Returns the signal to pass on.
static int on_stop(pid_t tid, int status)
{
	int signal = WSTOPSIG(status);
	struct task *task = find_task(tid);
	if (status >> 16) { // It has made a task.
		unsigned long child;
		ptrace(PTRACE_GETEVENTMSG, tid, NULL, &child);
		find_task((pid_t)child);
		return 0;
	}
	bool handled = signal == SIGUSR1 || signal == SIGUSR2;
	check_step(task);
	task->signalled = handled;
	return handled ? signal : 0;
}

int main(int argc, char **argv)
{
	pid_t pid = fork();
	if (!pid) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execv(argv[1], argv + 1);
		_exit(127);
	}
	binaries = tk_binaries_create();
	space = tk_address_space_create(binaries, pid);

	long steps = 0;
	int status = 0;
	for (pid_t tid; (tid = waitpid(-1, &status, __WALL)) > 0;) {
		if (!WIFSTOPPED(status))
			continue;
		if (!steps++)
			ptrace(PTRACE_SETOPTIONS, tid, NULL,
			       PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
				       PTRACE_O_TRACEVFORK);
		ptrace(PTRACE_SINGLESTEP, tid, NULL, (long)on_stop(tid, status));
	}
	printf("steps %ld\n", steps);
	tk_remote_stack_release(&stack);
	tk_address_space_destroy(space);
	tk_binaries_destroy(binaries);
	return status != 0;
}
