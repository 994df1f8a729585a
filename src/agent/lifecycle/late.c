// Starts a recording in a running process, and brings in the threads that it has.
//
// A signal would interrupt a thread's wait, so none is sent. Each thread is announced on its behalf
// and given a timer on its CPU clock, and does the rest itself when it next runs: see join.h.
#include "agent/lifecycle/late.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/lifecycle/start.h"
#include "agent/session/pool.h"
#include "agent/stacks/labels.h"
#include "agent/system/clock.h"
#include "agent/system/confinement.h"
#include "agent/system/redirect.h"
#include "agent/threads/attach.h"
#include "agent/threads/library.h"
#include "wire/message.h"

enum {
	// A thread that is not yet known may create another meanwhile.
	MOST_ROUNDS = 8,
	FIRST_PAUSE_NS = 250 * 1000,
	PATIENCE_NS = 1000 * 1000 * 1000,
};

struct task {
	pid_t tid;
	struct tk_agent_thread *thread; // NULL if it is new to the agent.
	struct tk_program_thread *own;
	uintptr_t descriptor; // An address in what libc keeps at the top of its stack.
	uintptr_t stack_low;
};

struct tasks {
	struct task *items;
	size_t count;
};

static int by_tid(const void *a, const void *b)
{
	return ((const struct task *)a)->tid - ((const struct task *)b)->tid;
}

static int by_descriptor(const void *a, const void *b)
{
	uintptr_t first = ((const struct task *)a)->descriptor;
	uintptr_t second = ((const struct task *)b)->descriptor;
	return (first > second) - (first < second);
}

static struct task *find_task(struct tasks tasks, pid_t tid)
{
	return bsearch(&(struct task){tid}, tasks.items, tasks.count, sizeof *tasks.items, by_tid);
}

static struct tasks list_tasks(void)
{
	struct tasks tasks = {calloc(TK_MAX_THREADS, sizeof *tasks.items)};
	DIR *folder = tasks.items ? opendir("/proc/self/task") : NULL;
	for (struct dirent *entry;
	     folder && tasks.count < TK_MAX_THREADS && (entry = readdir(folder));) {
		struct task *task = &tasks.items[tasks.count];
		size_t size;
		task->tid = (pid_t)strtol(entry->d_name, NULL, 10);
		if (task->tid > 0)
			tk_syscall(SYS_get_robust_list, task->tid, &task->descriptor, &size);
		tasks.count += task->tid > 0;
	}
	if (folder)
		closedir(folder);
	else
		tk_session.shared->threads_missed++;
	return tasks;
}

static void find_stacks(struct tasks tasks)
{
	qsort(tasks.items, tasks.count, sizeof *tasks.items, by_descriptor);
	FILE *maps = fopen("/proc/self/maps", "re");
	char *line = NULL;
	size_t size = 0, at = 0;
	while (maps && at < tasks.count && getline(&line, &size, maps) > 0) {
		char *rest;
		uintptr_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, NULL, 16);
		for (; at < tasks.count && tasks.items[at].descriptor < end; at++)
			if (tasks.items[at].descriptor >= start)
				tasks.items[at].stack_low = start;
	}
	free(line);
	if (maps)
		fclose(maps);
	qsort(tasks.items, tasks.count, sizeof *tasks.items, by_tid);
}

// A thread that is being created has its state, but has not put its id there yet.
static void match_states(struct tasks tasks)
{
	uint64_t deadline_ns = tk_now_ns() + PATIENCE_NS;
	for (uint32_t index = 0; index < tk_pool_size(); index++) {
		struct tk_agent_thread *thread = tk_pool_at(index);
		while (thread && thread->starting && tk_now_ns() < deadline_ns)
			tk_syscall(SYS_sched_yield);
		struct task *task = thread ? find_task(tasks, thread->tid) : NULL;
		if (task)
			task->thread = thread;
	}
	for (struct tk_program_thread *own = tk_link_newest_thread(); own; own = own->older) {
		struct task *task = find_task(tasks, own->tid);
		if (task)
			task->own = own;
	}
}

static void set_stack(struct tk_agent_thread *thread, const struct task *task)
{
	thread->stack_bytes = task->descriptor - task->stack_low;
	thread->stack_low = task->stack_low;
	thread->stack_safe_low = task->descriptor - thread->stack_bytes / 2;
	thread->stack_high = task->descriptor;
}

static bool is_alive(pid_t tid)
{
	return tk_clock_ns(tk_cpu_clock_of(tid));
}

static struct tk_agent_thread *state_for(const struct task *task)
{
	// A thread that libc did not make has no thread-local storage that the agent could use.
	struct tk_agent_thread *thread =
		task->descriptor && !tk_thread_has_just_ended(task->tid) ? tk_pool_take() : NULL;
	if (!thread) {
		tk_session.shared->threads_missed +=
			task->descriptor && !tk_thread_has_just_ended(task->tid);
		return NULL;
	}
	thread->joined = false;
	thread->has_own_tls = true;
	thread->entry_depth = 0;
	thread->stack_bytes = 0;
	if (task->tid == tk_session.pid)
		tk_thread_find_main_stack(thread);
	else if (task->stack_low)
		set_stack(thread, task);
	else
		thread->stack_low = thread->stack_safe_low = thread->stack_high = 0;
	thread->tid = task->tid;
	return thread;
}

// Returns whether the thread was new to this recording.
static bool adopt(const struct task *task)
{
	struct tk_agent_thread *thread = task->thread ? task->thread : state_for(task);
	if (!thread)
		return false;
	tk_thread_lock(thread);
	bool is_new = thread->tid == task->tid && !thread->armed;
	if (is_new) {
		if (task->own && task->own->tid == task->tid) {
			tk_labels_bind(thread, TK_LABELS_OF_PROGRAM, &task->own->labels);
			thread->calls.idle = task->own->idle;
		}
		tk_thread_adopt(thread);
	}
	tk_thread_unlock(thread);
	return is_new;
}

// The calling thread is being recorded already, but only now are the bounds of its stack known.
static void complete_own(const struct task *task)
{
	struct tk_agent_thread *thread = task->thread;
	if (thread->stack_low >= thread->stack_high && task->stack_low)
		set_stack(thread, task);
	thread->slot->stack_low = thread->stack_low;
}

static void adopt_all(void)
{
	uint32_t missed = 0;
	bool found = true;
	for (int round = 0; (found || missed) && round < MOST_ROUNDS; round++) {
		// A thread that has yet to run looks like one that libc did not make.
		if (missed)
			tk_syscall(SYS_nanosleep,
				   &(struct timespec){.tv_nsec = FIRST_PAUSE_NS << round}, NULL);
		struct tasks tasks = list_tasks();
		if (!tasks.items)
			return;
		find_stacks(tasks);
		match_states(tasks);
		found = false;
		missed = 0;
		for (const struct task *task = tasks.items; task < tasks.items + tasks.count;
		     task++) {
			if (task->thread && task->thread == tk_this_thread)
				complete_own(task);
			else if (task->thread || task->descriptor)
				found |= adopt(task);
			else
				missed += task->tid != tk_session.pid && is_alive(task->tid);
		}
		free(tasks.items);
	}
	tk_session.shared->threads_missed += missed;
	tk_threads_may_lack_own_tls |= missed > 0;
}

// Returns to the pool the states that an earlier recording gave to threads that never ran, or that
// ended unnoticed.
static void reclaim_states(void)
{
	for (uint32_t index = 0; index < tk_pool_size(); index++) {
		struct tk_agent_thread *thread = tk_pool_at(index);
		if (!thread)
			continue;
		tk_thread_lock(thread);
		if (thread->tid && !thread->starting &&
		    (!thread->joined || !is_alive(thread->tid))) {
			thread->calls.idle = false;
			tk_pool_give(thread);
		}
		tk_thread_unlock(thread);
	}
}

bool tk_recorder_is_there(void)
{
	// An agent that has withdrawn makes no system calls, so it cannot ask the recorder.
	return tk_recording() && !tk_session.shared->stopped &&
	       (!tk_confinement_allows_sessions() ||
		tk_message_send(&tk_session.settings, &(struct tk_message){.kind = TK_MESSAGE_PING},
				NULL));
}

enum tk_late_result tk_late_start(const struct tk_settings *settings, bool follows_children)
{
	tk_confinement_forbid(&settings->forbidden_calls);
	if (tk_recorder_is_there())
		return TK_LATE_BUSY;
	if (!tk_confinement_allows_sessions())
		return TK_LATE_FAILED;
	tk_agent_stop();
	tk_hooks_redirect();
	reclaim_states();
	tk_threads_forget_ended();
	tk_session.is_late = tk_session.is_adopting = true;
	bool started = tk_agent_start(settings, true);
	// LD_PRELOAD cannot hold a path with a space or a colon.
	tk_session.follows_exec = started && tk_intercepting && follows_children &&
				  tk_session.agent_path && *tk_session.agent_path == '/' &&
				  !strpbrk(tk_session.agent_path, " :$");
	if (started && tk_intercepting)
		adopt_all();
	tk_session.is_adopting = false;
	return started ? TK_LATE_STARTED : TK_LATE_FAILED;
}
