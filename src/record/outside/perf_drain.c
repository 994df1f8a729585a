// Reads the kernel's records in the order in which things happened.
#include "record/outside/perf_drain.h"

#include "process/clock.h"
#include "process/copied_stack.h"
#include "record/outside/followed.h"
#include "record/outside/outside.h"
#include "record/threads.h"
#include "record/waits/waits.h"

#define CHECK_PERIOD_NS (20 * TK_MS)
#define SWEEP_PERIOD_NS (250 * TK_MS)

// One record, and the thread that it came from.
struct drain {
	struct tk_recording *recording;
	struct tk_perf_record record;
	int64_t time_ns;
	struct tk_recorded_process *process;
	struct tk_recorded_thread *thread;
};

// Brings the thread's CPU time up to this record.
static void count_time(struct drain *drain, bool runs_on)
{
	struct tk_outside_thread *state = &drain->thread->outside;
	int64_t now_ns = (int64_t)drain->record.time_ns;
	int64_t ran_ns = state->running_since_ns ? TK_MAX(now_ns - state->running_since_ns, 0) : 0;
	state->cpu_ns += ran_ns;
	state->running_since_ns = runs_on ? now_ns : 0;
	drain->recording->outside->seen_cpu_ns += ran_ns;
}

// If so, /proc may since have shown another thread under its id.
static bool may_lose_id(const struct drain *drain)
{
	return drain->thread->tid == drain->process->pid &&
	       tk_perf_rings_exec_lies_ahead(
		       tk_perf_events_rings(drain->recording->outside->events),
		       drain->process->pid);
}

// Context switches miss the time before the events began, and count that in which a hypervisor had
// taken the CPU away. The thread's clock has neither fault, but is up to a tick old.
static void check_against_clock(struct drain *drain)
{
	struct tk_recording *recording = drain->recording;
	struct tk_recorded_thread *thread = drain->thread;
	struct tk_outside_thread *state = &thread->outside;
	struct tk_schedstat counts;
	if (recording->now_ns - state->checked_ns < CHECK_PERIOD_NS)
		return;
	state->checked_ns = recording->now_ns;
	if (!tk_remote_schedstat(&(struct tk_remote_thread){thread->tid, -1, -1}, &counts) ||
	    !counts.running_ns)
		return;
	int64_t clock_ns = (int64_t)counts.running_ns - thread->cpu_origin_ns;
	int64_t since_ns = tk_monotonic_ns() - (int64_t)drain->record.time_ns;
	int64_t cpu_ns =
		TK_MIN(TK_MAX(state->cpu_ns, clock_ns - since_ns), clock_ns + recording->tick_ns);
	if (cpu_ns != state->cpu_ns &&
	    tk_waits_can_have_used(recording, thread, counts.running_ns) && !may_lose_id(drain))
		state->cpu_ns = cpu_ns;
}

static tk_stack_id add_kernel_frames(struct tk_recording *recording, tk_stack_id stack,
				     struct tk_cursor chain)
{
	struct tk_outside *outside = recording->outside;
	for (size_t at = tk_cursor_left(&chain) / 8; at--;) {
		if (!outside->kernel)
			outside->kernel = tk_kernel_frames_create(recording->profile);
		uint64_t address;
		memcpy(&address, chain.at + 8 * at, sizeof address);
		stack = tk_stacks_intern(&recording->profile->stacks, stack,
					 tk_kernel_frame(outside->kernel, address - (at > 0)));
	}
	return stack;
}

static void warn_of_late_java_names(struct tk_recording *recording,
				    struct tk_recorded_process *process,
				    const struct tk_remote_stack *stack)
{
	if (process->followed->told_of_java || !stack->frames.count ||
	    !tk_code_is_java(stack->frames.items[0].code))
		return;
	process->followed->told_of_java = true;
	tk_profile_warn(
		recording->profile,
		"%s's Java methods were named a moment after each sample, so one that the JVM "
		"unloaded meanwhile may have another's name",
		tk_followed_name(recording, process));
}

static void read_sample(struct drain *drain)
{
	struct tk_recording *recording = drain->recording;
	struct tk_recorded_thread *thread = drain->thread;
	int64_t period_ns = tk_perf_events_period_ns(recording->outside->events);
	if (!thread->outside.running_since_ns)
		thread->outside.running_since_ns = (int64_t)drain->record.time_ns - period_ns;
	count_time(drain, true);
	check_against_clock(drain);
	int64_t weight_ns = tk_ledger_claim(
		&thread->ledger, TK_MAX(thread->outside.cpu_ns, thread->final_cpu_ns), period_ns);
	recording->outside->sampled_cpu_ns += period_ns;
	if (!weight_ns)
		return;

	struct tk_perf_sample sample;
	tk_perf_sample_parse(&drain->record, &sample);
	if (sample.abi == PERF_SAMPLE_REGS_ABI_32)
		tk_followed_warn_32_bit(recording, drain->process);
	struct tk_wait_stacks *stacks = tk_waits_stacks(recording);
	tk_copied_stack_walk(&sample, drain->process->followed->code, thread->tid, &stacks->last);
	warn_of_late_java_names(recording, drain->process, &stacks->last);
	stacks->labels.count = 0;
	tk_stack_id stack =
		tk_wait_stacks_intern(stacks, recording, NULL, drain->process, drain->time_ns);
	tk_followed_note_entry(recording, thread, stack);
	stack = add_kernel_frames(recording, stack, sample.kernel_chain);
	tk_recording_add_sample(recording, thread,
				(struct tk_sample){.start_ns = drain->time_ns, .stack = stack},
				weight_ns);
	recording->samples++;
}

static void read_switch(struct drain *drain)
{
	bool enters = !(drain->record.misc & PERF_RECORD_MISC_SWITCH_OUT);
	struct tk_outside_thread *state = &drain->thread->outside;
	int64_t now_ns = (int64_t)drain->record.time_ns;
	if (enters) {
		state->running_since_ns = 0;
		state->ready_ns +=
			state->ready_since_ns ? TK_MAX(now_ns - state->ready_since_ns, 0) : 0;
	}
	state->ready_since_ns =
		drain->record.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? now_ns : 0;
	count_time(drain, enters);
}

static void read_mapping(struct drain *drain)
{
	tk_address_space_add_record(drain->process->followed->code, &drain->record);
}

static void end_thread(struct drain *drain, struct tk_recorded_thread *thread)
{
	tk_thread_note_cpu(drain->recording, thread,
			   (uint64_t)(thread->cpu_origin_ns + thread->outside.cpu_ns));
	tk_followed_end_thread(drain->recording, thread, drain->time_ns);
}

static void read_exit(struct drain *drain)
{
	count_time(drain, false);
	if (drain->process->threads.count > 1 && may_lose_id(drain))
		drain->thread->final_cpu_ns = drain->thread->ledger.charged_ns;
	end_thread(drain, drain->thread);
	if (!drain->process->threads.count)
		drain->process->followed->exit_ns = drain->time_ns;
}

static void read_exec(struct drain *drain, const char *name)
{
	struct tk_recording *recording = drain->recording;
	struct tk_recorded_process *process = drain->process;
	// If another thread called it, that one is still listed under its old id.
	for (size_t at = process->threads.count; at--;)
		if (process->threads.items[at] != drain->thread &&
		    tk_thread_row(recording, process->threads.items[at])->start_ns <=
			    drain->time_ns)
			end_thread(drain, process->threads.items[at]);
	tk_thread_rename(recording, drain->thread, name, true);
	drain->thread->entry = TK_NO_STACK;
	tk_address_space_clear(process->followed->code);
	process->followed->stale_command = true;

	struct tk_process *row = tk_process_row(recording, process);
	if (strncmp(tk_string(recording->profile, row->name), name, TK_COMM_BYTES - 1) != 0)
		row->name = row->command = tk_intern(recording->profile, name);
}

static void read_name(struct drain *drain)
{
	struct tk_perf_comm comm;
	tk_perf_comm_parse(&drain->record, &comm);
	const char *name = comm.name;
	struct tk_recorded_thread *renamed = tk_followed_thread(drain->process, comm.tid);
	if (drain->record.misc & PERF_RECORD_MISC_COMM_EXEC) {
		read_exec(drain, name);
	} else if (renamed) {
		tk_thread_rename(drain->recording, renamed, name, false);
		tk_thread_row(drain->recording, renamed)->named = true;
	}
}

static void read_fork(struct drain *drain)
{
	struct tk_recording *recording = drain->recording;
	struct tk_perf_task task;
	tk_perf_task_parse(&drain->record, &task);
	pid_t pid = task.pid, tid = task.tid;
	struct tk_recorded_process *process = tk_outside_find(recording, pid);
	// The id may be that of one whose end was read a moment ago.
	if (!process || (tid == pid && process->followed->exit_ns != TK_NO_TIME))
		process = tk_followed_add_child(recording, drain->process, pid, drain->time_ns);
	if (tk_followed_thread(process, tid))
		return;
	const char *name =
		tk_string(recording->profile, tk_thread_row(recording, drain->thread)->name);
	struct tk_recorded_thread *thread =
		tk_thread_begin(recording, process, tid, name, drain->time_ns, 0);
	thread->outside.checked_ns = drain->time_ns;
	thread->outside.ready_since_ns = (int64_t)drain->record.time_ns;
}

// Any kind of record may have been among them.
static void read_loss(struct tk_recording *recording, const struct tk_perf_record *record)
{
	recording->profile->quality.lost += tk_perf_lost_count(record);
	tk_profile_warn(recording->profile,
			"the count of lost samples includes context switches and other records, "
			"which the kernel does not count apart");
	recording->outside->census_due_ns = 0;
	recording->outside->lost_records = true;
	for (size_t i = 0; i < recording->processes.count; i++) {
		const struct tk_recorded_process *process = recording->processes.items[i];
		for (size_t k = 0; k < process->threads.count; k++) {
			struct tk_outside_thread *state = &process->threads.items[k]->outside;
			state->running_since_ns = state->ready_since_ns = 0;
		}
	}
}

// Exec gives its caller the main thread's id, once all the others have exited. The clock runs on.
static struct tk_recorded_thread *pass_main_id(struct drain *drain)
{
	struct tk_recording *recording = drain->recording;
	struct tk_recorded_thread *caller = drain->thread = drain->process->threads.items[0];
	bool runs = caller->outside.running_since_ns;
	count_time(drain, runs);
	struct tk_recorded_thread *main = tk_thread_begin(
		recording, drain->process, drain->process->pid,
		tk_string(recording->profile, tk_thread_row(recording, caller)->name),
		drain->time_ns,
		caller->cpu_origin_ns + TK_MAX(caller->outside.cpu_ns, caller->final_cpu_ns));
	main->outside.running_since_ns = caller->outside.running_since_ns;
	end_thread(drain, caller);
	return main;
}

// Finds the record's process and thread, and returns whether it counts.
static bool place(struct drain *drain)
{
	struct tk_recording *recording = drain->recording;
	const struct tk_perf_record *record = &drain->record;
	struct tk_recorded_process *process = drain->process =
		tk_outside_find(recording, record->pid);
	uint64_t source = tk_perf_events_source(recording->outside->events, record->event_id);
	if (!process || !source)
		return false;
	if (process->followed->method == TK_METHOD_AWAITS_EXEC && tk_perf_record_is_exec(record)) {
		process->followed->saw_exec = true;
		tk_followed_take_over(recording, process);
	}
	// An exec that gains privileges ends the events.
	if (process->followed->method == TK_METHOD_AWAITS_EXEC &&
	    record->type == PERF_RECORD_EXIT && record->tid == process->pid)
		process->followed->early_source = 0;
	if (process->followed->method != TK_METHOD_PERF)
		return false;

	drain->thread = tk_followed_thread(process, record->tid);
	if (!drain->thread && record->type != PERF_RECORD_EXIT && record->tid == process->pid &&
	    process->threads.count == 1)
		drain->thread = pass_main_id(drain);
	if (!drain->thread && record->type != PERF_RECORD_EXIT) {
		// Records were lost.
		drain->thread = tk_followed_add_thread(recording, process, record->tid,
						       record->tid == process->pid);
		if (!drain->thread && tk_perf_record_is_exec(record))
			drain->thread = tk_thread_begin(recording, process, record->tid, "",
							drain->time_ns, 0);
		process->followed->exit_ns =
			drain->thread ? TK_NO_TIME : process->followed->exit_ns;
	}
	if (!drain->thread || source < drain->thread->outside.source)
		return false;
	drain->thread->outside.source = source;
	return true;
}

static void read_record(struct drain *drain)
{
	static void (*const readers[])(struct drain *) = {
		[PERF_RECORD_SAMPLE] = read_sample, [PERF_RECORD_SWITCH] = read_switch,
		[PERF_RECORD_MMAP2] = read_mapping, [PERF_RECORD_COMM] = read_name,
		[PERF_RECORD_FORK] = read_fork,     [PERF_RECORD_EXIT] = read_exit,
	};
	uint32_t type = drain->record.type;
	drain->time_ns = tk_recording_time(drain->recording, drain->record.time_ns);
	if (type == PERF_RECORD_LOST)
		read_loss(drain->recording, &drain->record);
	else if (type < TK_COUNT(readers) && readers[type] && place(drain))
		readers[type](drain);
}

static void read_all_maps(struct tk_recording *recording)
{
	for (size_t i = 0; i < recording->processes.count; i++) {
		const struct tk_recorded_process *process = recording->processes.items[i];
		if (process->followed && process->followed->code && process->threads.count)
			tk_address_space_read(process->followed->code,
					      process->threads.items[0]->tid);
	}
}

void tk_perf_drain(struct tk_recording *recording)
{
	struct tk_outside *outside = recording->outside;
	struct tk_perf_rings *rings = tk_perf_events_rings(outside->events);
	tk_perf_rings_gather(rings);
	tk_recording_read_clock(recording);
	for (struct drain drain = {recording}; tk_perf_rings_next(rings, &drain.record);)
		read_record(&drain);
	if (outside->lost_records)
		read_all_maps(recording);
	outside->lost_records = false;
	if (recording->now_ns - outside->swept_ns >= SWEEP_PERIOD_NS) {
		tk_perf_events_sweep(outside->events);
		outside->swept_ns = recording->now_ns;
	}
}
