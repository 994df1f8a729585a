// Reads a thread's counts and, if it has begun a new wait, its stack.
#include "record/sources/offcpu/read_thread.h"

#include <errno.h>
#include <stdio.h>

#include "process/clock.h"
#include "process/tasks.h"
#include "record/model/events.h"
#include "record/model/samples.h"
#include "record/model/tasks.h"
#include "record/names/runtimes.h"
#include "record/sources/waits/blocked_call.h"
#include "record/system/limits.h"
#include "record/system/recording_clock.h"
#include "wire/calls.h"
#include "wire/shared.h"

#define HIDDEN_NAME "(hidden wait)"
// How late the start of a thread may have been put.
#define START_SLACK_NS (20 * TK_MS)

// Half of the recorder's descriptors stay free for what cannot do without.
static void keep_files_open(struct tk_offcpu *poller, struct tk_recorded_thread *thread)
{
	struct tk_remote_thread *remote = &thread->polled->remote;
	if (poller->files_open + 2 > tk_spare_descriptors() / 2)
		return;
	remote->schedstat_fd = tk_open_task_file(thread->process->pid, thread->tid, "schedstat");
	remote->syscall_fd = tk_open_task_file(thread->process->pid, thread->tid, "syscall");
	poller->files_open += (size_t)(remote->schedstat_fd >= 0) + (remote->syscall_fd >= 0);
}

void tk_polled_close_files(struct tk_offcpu *poller, struct tk_polled_thread *polled)
{
	struct tk_remote_thread *remote = &polled->remote;
	poller->files_open -= (size_t)(remote->schedstat_fd >= 0) + (remote->syscall_fd >= 0);
	tk_auto_close(&remote->schedstat_fd);
	tk_auto_close(&remote->syscall_fd);
	remote->schedstat_fd = remote->syscall_fd = -1;
}

// Anyone may read a thread's state.
static enum tk_remote_state state_without_stack(const struct tk_recorded_thread *thread)
{
	struct tk_task task;
	if (!tk_task_read(thread->process->pid, thread->tid, &task))
		return tk_thread_is_gone(thread->process->pid, thread->tid) ? TK_REMOTE_GONE
									    : TK_REMOTE_WOKE;
	if (task.state == 'Z' || task.state == 'X')
		return TK_REMOTE_GONE;
	return task.state == 'R' ? TK_REMOTE_RUNNING : TK_REMOTE_HIDDEN;
}

static tk_stack_id hidden_stack(struct tk_recording *recording,
				const struct tk_recorded_thread *thread)
{
	struct tk_recorded_process *process = thread->process;
	if (!process->polled->told_hidden)
		tk_warn_of_process(recording, process,
				   "'s waits are hidden from tokay, so their time is "
				   "under " HIDDEN_NAME "; `tokay doctor` says what can hide them");
	process->polled->told_hidden = true;
	return tk_synthetic_stack(recording->profile, thread->entry, HIDDEN_NAME);
}

static void note_loop_call(const struct tk_remote_stack *taken, struct tk_thread_state *reading)
{
	reading->loop_call = tk_is_poll_call(taken->syscall) || taken->syscall == SYS_io_uring_enter
				     ? TK_IN_POLL_CALL
			     : taken->syscall == SYS_futex ? TK_IN_FUTEX_CALL
							   : TK_IN_NO_LOOP_CALL;
	reading->sp = taken->frames.count ? (int64_t)taken->frames.items[0].cfa : 0;
}

// Fills in where the thread waits, if it does, and brings `counts` up to date.
static enum tk_remote_state find_wait(struct tk_recording *recording,
				      struct tk_recorded_thread *thread,
				      struct tk_schedstat *counts, struct tk_thread_state *reading)
{
	struct tk_remote_stacks *stacks = recording->remote_stacks;
	struct tk_polled_process *process = thread->process->polled;
	if (!process->space)
		process->space = tk_address_space_create(tk_remote_stacks_binaries(recording),
							 thread->process->pid);
	// If the thread turns out not to have run meanwhile, these go with its wait.
	bool in_call = thread->slot && thread->slot->in_call;
	reading->idle = thread->slot && thread->slot->idle;
	uint64_t timed_start = thread->polled->timed_start = tk_timed_wait_start(thread);
	enum tk_remote_state state = tk_remote_stack_read(&stacks->last, process->space,
							  &thread->polled->remote, counts);
	if (stacks->last.schedstat.turns)
		*counts = stacks->last.schedstat;
	// Where /proc has no syscall or schedstat files, every thread seems to have gone.
	if (state == TK_REMOTE_HIDDEN || (state == TK_REMOTE_GONE && !counts->turns))
		state = state_without_stack(thread);
	if (state != TK_REMOTE_GONE && !counts->turns)
		counts->running_ns = tk_read_thread_clock(thread->tid);

	if (state == TK_REMOTE_WAITING &&
	    !tk_wait_labels_read(&stacks->labels, thread, &thread->polled->remote, &stacks->last))
		state = TK_REMOTE_WOKE;
	// A thread that was running can begin its wait, in the same timeslice, after those flags
	// were read.
	if (state == TK_REMOTE_WAITING && thread->slot &&
	    (timed_start != tk_timed_wait_start(thread) || in_call != (bool)thread->slot->in_call ||
	     reading->idle != (bool)thread->slot->idle))
		state = TK_REMOTE_WOKE;
	if (state == TK_REMOTE_WAITING) {
		reading->wait = tk_remote_stacks_intern(stacks, recording, process->space,
							thread->process, recording->now_ns);
		tk_apply_runtime_findings(recording, thread, stacks->converter.binaries,
					  &stacks->last.findings);
		bool polls = tk_is_poll_call(stacks->last.syscall);
		reading->polls = polls && in_call;
		if (!polls || !in_call)
			note_loop_call(&stacks->last, reading);
	} else if (state == TK_REMOTE_HIDDEN) {
		reading->wait = hidden_stack(recording, thread);
		reading->polls = in_call;
	}
	return state;
}

// This can take a while, so it comes after the reading has been given its time.
static void find_object(struct tk_recording *recording, struct tk_recorded_thread *thread,
			bool has_stack, struct tk_thread_state *reading)
{
	struct tk_polled_thread *polled = thread->polled;
	reading->seen = tk_describe_blocked_call(recording, thread,
						 has_stack ? &recording->remote_stacks->last : NULL,
						 polled->timed_start, &polled->mutex);
	reading->polls |= reading->seen.timed_since_ns != 0;
}

void tk_polled_extend_wait(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	if (!thread->polled->gone)
		TK_REPORT(recording, TK_EVENT_STILL_WAITING, thread,
			  .time_ns = thread->process->polled->quiet_ns);
}

bool tk_offcpu_can_have_used(const struct tk_recording *recording,
			     const struct tk_recorded_thread *thread, uint64_t running_ns)
{
	const struct tk_polled_thread *polled = thread->polled;
	int64_t used_ns = (int64_t)(running_ns - polled->counts.running_ns);
	clockid_t clock = thread->process->polled->clock;
	if (!clock || !polled->counts.turns ||
	    used_ns <= recording->now_ns - polled->read_ns + recording->tick_ns)
		return true;
	// Counts can be stale, but its process's clock is the sum of such counts.
	int64_t process_ns = tk_read_clock_ns(clock);
	return !process_ns || used_ns <= process_ns - polled->process_ns;
}

// A thread that calls exec swaps ids with the dead main thread.
static bool are_anothers(struct tk_recording *recording, struct tk_recorded_thread *thread,
			 const struct tk_schedstat *counts)
{
	if (thread->polled->counts.turns)
		return counts->running_ns < thread->polled->counts.running_ns ||
		       !tk_offcpu_can_have_used(recording, thread, counts->running_ns);
	int64_t life_ns = tk_recording_elapsed_ns(recording) - thread->start_ns;
	return thread->polled->gone && thread->tid != thread->process->pid &&
	       (int64_t)counts->running_ns - thread->cpu.origin_ns > life_ns + START_SLACK_NS;
}

// An agent has just announced itself, and its rings will soon give the main thread its slot. A wait
// that was read before then would lack its labels.
static bool awaits_slot(const struct tk_recorded_thread *thread)
{
	const struct tk_recorded_process *process = thread->process;
	return !thread->slot && process->method == TK_METHOD_AGENT && thread->tid == process->pid &&
	       process->rounds < 3;
}

int64_t tk_read_thread(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	if (awaits_slot(thread))
		return 0;
	struct tk_polled_thread *polled = thread->polled;
	if (polled->read_ns < 0)
		keep_files_open(recording->offcpu, thread);
	tk_polled_extend_wait(recording, thread);

	struct tk_schedstat counts, before = polled->counts;
	if (!tk_remote_schedstat(&polled->remote, &counts) && errno == ESRCH) {
		polled->gone = true;
		return 0;
	}
	// A wait that was seen just after an exec was read without its labels.
	bool same_slot = polled->slot == thread->slot;
	polled->slot = thread->slot;
	if (counts.turns && counts.turns == before.turns && same_slot &&
	    tk_last_reading(thread)->wait.i != TK_NONE) {
		if (counts.running_ns == before.running_ns)
			polled->process_ns = thread->process->cpu.clock_ns;
		polled->read_ns = tk_recording_elapsed_ns(recording);
		TK_REPORT(recording, TK_EVENT_STILL_WAITING, thread, .time_ns = polled->read_ns);
		return 0;
	}

	struct tk_thread_state reading = {.wait = TK_NO_STACK};
	enum tk_remote_state state = find_wait(recording, thread, &counts, &reading);
	polled->gone = state == TK_REMOTE_GONE;
	bool lost_id = counts.turns && are_anothers(recording, thread, &counts);
	polled->read_ns = polled->changed_ns = tk_recording_elapsed_ns(recording);
	polled->gone |= lost_id;
	// The counts of a thread that has exited can be read until it is reaped.
	if (lost_id || (polled->gone && !counts.turns))
		return 0;
	if (reading.wait.i != TK_NONE)
		find_object(recording, thread, state == TK_REMOTE_WAITING, &reading);
	bool is_timed = thread->process->method == TK_METHOD_AGENT &&
			(polled->timed_start || tk_timed_wait_start(thread));
	if ((state == TK_REMOTE_WOKE && !is_timed) || (reading.wait.i != TK_NONE && !reading.polls))
		polled->untimed_wait_ns = polled->read_ns;
	// Going to sleep would have brought its CPU time up to date.
	reading.stayed_runnable = state == TK_REMOTE_RUNNING && !polled->waiting && counts.turns &&
				  counts.turns == before.turns &&
				  counts.running_ns == before.running_ns;
	reading.running_ns = counts.running_ns;
	reading.ready_ns = counts.ready_ns;
	reading.timeslices = counts.turns;
	TK_REPORT(recording, TK_EVENT_STATE, thread, .time_ns = polled->read_ns, .state = &reading);
	polled->counts = counts;
	polled->process_ns = thread->process->cpu.clock_ns;
	polled->waiting = reading.wait.i != TK_NONE;
	polled->ran_since_flush = true;
	return before.turns ? (int64_t)(counts.running_ns - before.running_ns) : 0;
}
