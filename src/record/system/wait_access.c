// Finds out why the stacks of waits are hidden, if they are.
#include "record/system/wait_access.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>

#include "process/memory.h"
#include "process/proc_files.h"
#include "process/stack.h"

static long yama_scope(void)
{
	char text[16];
	tk_read_proc_file("/proc/sys/kernel/yama/ptrace_scope", text, sizeof text);
	return strtol(text, NULL, 10);
}

static bool can_read_child(void)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC))
		return true;
	char text[256];
	pid_t pid = fork();
	if (!pid) {
		close(ends[1]);
		_exit((int)read(ends[0], text, 1));
	}
	bool readable = pid < 0 || (tk_read_task_file(pid, pid, "syscall", text, sizeof text) &&
				    tk_remote_read(pid, (uintptr_t)text, text, 1) == 1);
	close(ends[0]);
	close(ends[1]);
	if (pid > 0)
		waitpid(pid, NULL, 0);
	return readable;
}

static struct tk_wait_access explain_hidden(void)
{
	long scope = yama_scope();
	if (access("/proc/self/syscall", F_OK))
		return (struct tk_wait_access){
			"Their time is counted, but their stacks are hidden: /proc has no syscall "
			"files here.",
			"Run outside this sandbox, on a kernel with CONFIG_HAVE_ARCH_TRACEHOOK."};
	if (scope == 2)
		return (struct tk_wait_access){
			"Their time is counted, but their stacks are hidden: "
			"kernel.yama.ptrace_scope is 2.",
			"Record as root, or run: sudo sysctl kernel.yama.ptrace_scope=1"};
	if (scope > 2)
		return (struct tk_wait_access){
			"Their time is counted, but their stacks are hidden: "
			"kernel.yama.ptrace_scope is 3.",
			"Only a restart with that setting at 1 undoes it."};
	return (struct tk_wait_access){
		"Their time is counted, but their stacks are hidden: a security module or the way "
		"/proc is mounted keeps tokay from reading its own children.",
		"Allow tokay to trace its children. With Docker or Podman, add --cap-add "
		"SYS_PTRACE."};
}

struct tk_wait_access tk_wait_access(void)
{
	struct tk_schedstat counts;
	if (!can_read_child())
		return explain_hidden();
	if (!tk_remote_schedstat(&(struct tk_remote_thread){getpid(), -1, -1}, &counts) ||
	    !counts.turns)
		return (struct tk_wait_access){
			"Their stacks are read from outside, but time spent ready may show as "
			"blocked: the kernel keeps no count of it.",
			"A kernel built with CONFIG_SCHED_INFO keeps it."};
	return (struct tk_wait_access){
		"Their stacks are read from outside. A process hides them if it changes its user, "
		"gains privileges or turns itself non-dumpable, unless root records it."};
}
