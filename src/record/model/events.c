// Applies events to the table of tasks and to their CPU time, and passes on those about waits.
#include "record/model/events.h"

#include "record/model/samples.h"
#include "record/model/streams.h"
#include "record/model/tasks.h"
#include "wire/records.h"

void tk_model_begin(struct tk_recording *recording, const struct tk_task_hooks *hooks,
		    int64_t interval_ns, int64_t jank_ns)
{
	recording->profile = tk_profile_create();
	recording->profile->interval_ns = recording->interval_ns = interval_ns;
	tk_profile_add_value(recording->profile, "samples", "samples", (double)interval_ns);
	recording->hooks = hooks;
	recording->jank_ns = jank_ns;
	recording->pairs = TK_NEW(struct tk_wait_pairs, 1);
}

void tk_model_release(struct tk_recording *recording)
{
	if (recording->pairs)
		tk_wait_pairs_release(recording->pairs);
	free(recording->pairs);
	tk_timed_waits_forget(recording);
	tk_kernel_stacks_forget(recording);
	tk_map_release(&recording->process_at);
	tk_map_release(&recording->warned);
	free(recording->processes.items);
	tk_profile_destroy(recording->profile);
}

void tk_model_flush(struct tk_recording *recording, int64_t samples_ns, int64_t waits_ns)
{
	for (size_t i = 0; i < recording->processes.count; i++) {
		const struct tk_recorded_process *process = recording->processes.items[i];
		for (size_t k = 0; k < process->threads.count; k++)
			tk_offcpu_thread_flush(recording, process->threads.items[k], samples_ns);
	}
	tk_wait_pairs_flush(recording->pairs, recording->profile, waits_ns);
}

// Brings what the thread's context switches show up to `time_ns`, when it enters `state`.
static void switch_to(struct tk_cpu_time *cpu, int state, int64_t time_ns)
{
	int64_t spent_ns = TK_MAX(time_ns - cpu->switches.since_ns, INT64_C(0));
	if (cpu->switches.state == TK_SWITCH_RUNNING)
		cpu->switches.cpu_ns += spent_ns;
	else if (cpu->switches.state == TK_SWITCH_READY && state == TK_SWITCH_RUNNING)
		cpu->switches.ready_ns += spent_ns;
	cpu->switches.state = state;
	cpu->switches.since_ns = time_ns;
}

static void end_thread(struct tk_recording *recording, struct tk_recorded_thread *thread,
		       int64_t time_ns)
{
	switch_to(&thread->cpu, TK_SWITCH_UNKNOWN, time_ns);
	tk_thread_note_cpu(recording, thread,
			   (uint64_t)(thread->cpu.origin_ns + thread->cpu.switches.cpu_ns));
	tk_thread_end(recording, thread, time_ns);
}

static struct tk_recorded_thread *apply_fork(struct tk_recording *recording,
					     const struct tk_event *event)
{
	struct tk_recorded_process *process = tk_process_find(recording, event->pid);
	bool is_process = event->tid == event->pid;
	// The id may be that of a process which has exited, but has not been ended yet.
	if (is_process &&
	    (!process || (process->exit_ns != TK_NO_TIME && process->exit_ns < event->time_ns)))
		process = tk_process_begin(recording, event->pid, event->fork.parent_pid,
					   event->time_ns);
	else if (!process)
		return NULL;
	else if (is_process)
		tk_process_row(recording, process)->parent_pid = event->fork.parent_pid;

	struct tk_recorded_thread *thread = tk_thread_find(process, event->tid);
	// An agent reports its threads itself, and this one may have ended since.
	if (thread || process->method == TK_METHOD_AGENT || process->exit_ns != TK_NO_TIME)
		return thread;
	const struct tk_recorded_process *parent =
		tk_process_find(recording, event->fork.parent_pid);
	const struct tk_recorded_thread *creator =
		parent ? tk_thread_find(parent, event->fork.parent_tid) : NULL;
	struct tk_thread_start start = {
		.tid = event->tid,
		.name = creator ? tk_thread_name(recording, creator)
				: tk_process_name(recording, process),
		.time_ns = event->time_ns,
	};
	thread = tk_thread_begin(recording, process, start);
	switch_to(&thread->cpu, TK_SWITCH_READY, event->time_ns);
	return thread;
}

static struct tk_recorded_thread *apply_exec(struct tk_recording *recording,
					     struct tk_recorded_process *process,
					     const struct tk_event *event)
{
	struct tk_recorded_thread *main = tk_process_end_program(recording, process, event->time_ns,
								 !event->exec.from_other_thread);
	// From here on, ids come from the recorder's namespace alone.
	process->own_pid = process->pid;
	process->exit_ns = TK_NO_TIME;
	uint64_t past_ns = event->exec.from_other_thread ? event->exec.clock_ns : 0;
	if (!main)
		main = tk_thread_begin(
			recording, process,
			(struct tk_thread_start){
				.tid = process->pid,
				.name = "",
				.time_ns = event->time_ns,
				.cpu_origin_ns = (int64_t)TK_MIN(past_ns, (uint64_t)TK_MAX_TIME_NS),
			});
	main->own_tid = process->pid;
	tk_thread_rename(recording, main, event->exec.name, true);

	struct tk_process *row = tk_process_row(recording, process);
	if (strncmp(tk_process_name(recording, process), event->exec.name, TK_COMM_BYTES - 1) != 0)
		row->name = row->command = tk_intern(recording->profile, event->exec.name);
	process->stale_command = true;
	return main;
}

struct tk_recorded_thread *tk_model_pass_main_id(struct tk_recording *recording,
						 struct tk_recorded_thread *caller, int64_t time_ns)
{
	struct tk_cpu_time *cpu = &caller->cpu;
	switch_to(cpu, cpu->switches.state, time_ns);
	struct tk_thread_start start = {
		.tid = caller->process->pid,
		.name = tk_thread_name(recording, caller),
		.time_ns = time_ns,
		.cpu_origin_ns = cpu->origin_ns + TK_MAX(cpu->switches.cpu_ns, cpu->latest_ns),
	};
	struct tk_recorded_thread *main = tk_thread_begin(recording, caller->process, start);
	switch_to(&main->cpu, cpu->switches.state, time_ns);
	end_thread(recording, caller, time_ns);
	return main;
}

static void apply_exit(struct tk_recording *recording, struct tk_recorded_thread *thread,
		       const struct tk_event *event)
{
	struct tk_recorded_process *process = thread->process;
	if (event->exit.loses_id)
		thread->cpu.latest_ns = thread->cpu.charged_ns;
	end_thread(recording, thread, event->time_ns);
	if (!process->threads.count)
		process->exit_ns = event->time_ns;
}

// Context switches miss the time before the events began, and count that in which a hypervisor had
// taken the CPU away. A reading of the clock has neither fault, but is not of the same moment.
static int64_t weigh_perf_sample(struct tk_cpu_time *cpu, const struct tk_event *event)
{
	if (cpu->switches.state != TK_SWITCH_RUNNING) {
		cpu->switches.state = TK_SWITCH_RUNNING;
		cpu->switches.since_ns = event->time_ns - event->sample.most_ns;
	}
	switch_to(cpu, TK_SWITCH_RUNNING, event->time_ns);
	if (event->sample.clock_error_ns) {
		int64_t least_ns = (int64_t)event->sample.clock_ns - cpu->origin_ns;
		int64_t raised_ns = TK_MAX(cpu->switches.cpu_ns, least_ns);
		cpu->switches.cpu_ns = TK_MIN(raised_ns, least_ns + event->sample.clock_error_ns);
	}
	return tk_cpu_time_claim(cpu, TK_MAX(cpu->switches.cpu_ns, cpu->latest_ns),
				 event->sample.most_ns);
}

static int64_t weigh(struct tk_recording *recording, struct tk_recorded_thread *thread,
		     const struct tk_event *event)
{
	struct tk_cpu_time *cpu = &thread->cpu;
	if (event->sample.timer == TK_TIMER_PERF)
		return weigh_perf_sample(cpu, event);
	int64_t cpu_ns = tk_thread_note_cpu(recording, thread, event->sample.clock_ns);
	switch (event->sample.timer) {
	case TK_TIMER_AGENT_PERF:
		return tk_cpu_time_perf_sample(cpu, event->sample.periods);
	case TK_TIMER_KERNEL_TICK:
		return tk_cpu_time_kernel_tick(cpu, cpu_ns);
	case TK_TIMER_LONE_TICK:
		// During a very long walk, the time before it has been given up as unsampled.
		if (cpu->charged_ns > cpu_ns)
			return tk_cpu_time_claim(cpu, cpu->latest_ns, recording->tick_ns);
		return tk_cpu_time_lone_tick(cpu, cpu_ns, event->sample.stayed_awake);
	case TK_TIMER_PTRACE:
		return tk_cpu_time_claim(cpu, cpu_ns, event->sample.most_ns);
	default:
		tk_cpu_time_user_tick(cpu, cpu_ns);
		return 0;
	}
}

static int64_t weigh_long_call(struct tk_recording *recording, struct tk_recorded_thread *thread,
			       const struct tk_event *event)
{
	int64_t cpu_ns = tk_thread_note_cpu(recording, thread, event->sample.clock_ns);
	return tk_cpu_time_long_call(&thread->cpu, cpu_ns, event->sample.stayed_awake);
}

static struct tk_stream_sample stream_sample_of(const struct tk_event *event)
{
	return (struct tk_stream_sample){.time_ns = event->time_ns,
					 .size = event->sample.size,
					 .weight = event->sample.weight,
					 .stack = event->sample.stack};
}

static void apply_sample(struct tk_recording *recording, struct tk_recorded_thread *thread,
			 const struct tk_event *event)
{
	if (event->sample.stream) {
		tk_thread_add_stream_sample(recording, thread, event->sample.stream,
					    stream_sample_of(event), event->sample.block,
					    event->sample.rest_of);
		return;
	}
	int64_t call_ns = event->sample.entry ? weigh_long_call(recording, thread, event) : 0;
	int64_t weight_ns = call_ns ? call_ns : weigh(recording, thread, event);
	// An agent reports the entry function itself.
	if (event->sample.timer >= TK_TIMER_PERF)
		tk_thread_find_entry(recording, thread, event->sample.stack);
	int64_t start_ns =
		TK_MAX(event->time_ns - call_ns, TK_MIN(thread->start_ns, event->time_ns));
	struct tk_sample sample = {start_ns, event->time_ns - start_ns, event->sample.stack};
	if (event->sample.entry)
		tk_thread_add_kernel_sample(recording, thread, sample, weight_ns,
					    event->sample.entry, event->sample.site);
	else
		tk_recording_add_sample(recording, thread->row, sample, weight_ns);
	recording->samples += weight_ns > 0;
}

static void apply_gap(struct tk_recording *recording)
{
	for (size_t i = 0; i < recording->processes.count; i++) {
		const struct tk_recorded_process *process = recording->processes.items[i];
		for (size_t k = 0; k < process->threads.count; k++)
			process->threads.items[k]->cpu.switches.state = TK_SWITCH_UNKNOWN;
	}
}

static void add_marker(struct tk_thread *row, struct tk_marker marker,
		       const struct tk_field *fields)
{
	marker.first_field = (uint32_t)row->fields.count;
	for (size_t i = 0; i < marker.field_count; i++)
		TK_PUSH(row->fields, fields[i]);
	TK_PUSH(row->markers, marker);
}

// A death by a signal is marked on the main thread, or else on the last that is left.
static void apply_wait_status(struct tk_recording *recording, struct tk_recorded_process *process,
			      const struct tk_event *event)
{
	tk_process_row(recording, process)->has_wait_status = true;
	tk_process_row(recording, process)->wait_status = (uint32_t)event->wait_status.status;
	struct tk_thread *thread = NULL;
	for (size_t i = 0; i < process->threads.count && !(thread && thread->main); i++)
		thread = tk_thread_row(recording, process->threads.items[i]);
	if (thread && event->wait_status.signal)
		TK_PUSH(thread->markers,
			{.start_ns = event->time_ns,
			 .end_ns = TK_NO_TIME,
			 .name = tk_intern(recording->profile, "Fatal signal"),
			 .text = tk_intern(recording->profile, event->wait_status.signal),
			 .stack = TK_NO_STACK,
			 .category = TK_NO_CATEGORY});
}

// Returns whether the event is of a kind that needs no thread.
static bool apply_to_process(struct tk_recording *recording, struct tk_recorded_process *process,
			     const struct tk_event *event)
{
	switch (event->kind) {
	case TK_EVENT_FREE:
		tk_process_free_block(recording, process, event->free.stream, event->free.block,
				      event->time_ns);
		return true;
	case TK_EVENT_COUNTER:
		tk_counters_add(recording, process, &event->counter, event->time_ns);
		return true;
	case TK_EVENT_SUSPENSION:
		tk_process_add_suspension(recording, process, event->suspension);
		return true;
	case TK_EVENT_TITLE:
		tk_process_set_title(recording, process, event->title.text);
		return true;
	case TK_EVENT_WAIT_STATUS:
		apply_wait_status(recording, process, event);
		return true;
	default:
		return false;
	}
}

static void apply_off_cpu(struct tk_recording *recording, struct tk_recorded_thread *thread,
			  const struct tk_event *event)
{
	struct tk_offcpu_thread *offcpu = thread->offcpu;
	switch (event->kind) {
	case TK_EVENT_STATE:
		tk_offcpu_thread_add_state(recording, thread, event->state, event->time_ns);
		break;
	case TK_EVENT_STILL_WAITING:
		tk_offcpu_thread_extend_wait(offcpu, event->time_ns);
		break;
	case TK_EVENT_LOCK_HOLDER:
		tk_offcpu_time_last(&offcpu->time)->seen.target.awaited = event->holder;
		break;
	case TK_EVENT_SLEEP_COUNT:
		offcpu->time.sleeps = event->sleeps.count;
		offcpu->knows_sleeps |= event->sleeps.is_final;
		break;
	case TK_EVENT_WAIT:
		tk_timed_waits_add(recording, thread, event->wait, event->time_ns);
		break;
	case TK_EVENT_WAKE:
		tk_wait_pairs_add_wake(recording->pairs, recording->profile,
				       (struct tk_seen_wake){event->wake.key, event->time_ns,
							     thread->row, event->wake.stack,
							     event->wake.count,
							     event->wake.corrects});
		break;
	case TK_EVENT_POLL_ENTER:
		tk_poll_calls_enter(offcpu, event->poll, event->time_ns);
		break;
	case TK_EVENT_POLL_LEAVE:
		tk_poll_calls_leave(offcpu, event->time_ns);
		break;
	case TK_EVENT_POLLS_LOST:
		tk_poll_calls_abandon(offcpu, event->time_ns);
		break;
	default:
		tk_poll_calls_set_idle(offcpu, event->kind == TK_EVENT_IDLE_BEGIN, event->time_ns);
	}
}

// Returns whether the event is of a kind that needs no process.
static bool apply_to_recording(struct tk_recording *recording, const struct tk_event *event)
{
	switch (event->kind) {
	case TK_EVENT_GAP:
		apply_gap(recording);
		return true;
	case TK_EVENT_KERNEL_STACK:
		tk_kernel_stacks_add(recording, event->tid, event->kernel_stack.site,
				     event->kernel_stack.frames, event->kernel_stack.count);
		return true;
	case TK_EVENT_STALL:
		recording->stall = (struct tk_stall){event->stall_start_ns, event->time_ns};
		return true;
	case TK_EVENT_LOSS:
		recording->profile->quality.lost += event->loss.samples;
		recording->profile->quality.lost_markers += event->loss.markers;
		recording->profile->quality.lost_waits += event->loss.waits;
		recording->profile->quality.throttled += event->loss.throttles;
		recording->profile->quality.may_lack_processes |= event->loss.perhaps_processes;
		return true;
	default:
		return false;
	}
}

struct tk_recorded_thread *tk_model_apply(struct tk_recording *recording,
					  const struct tk_event *event)
{
	if (event->kind == TK_EVENT_FORK)
		return apply_fork(recording, event);
	if (apply_to_recording(recording, event))
		return NULL;
	struct tk_recorded_thread *thread = event->thread;
	struct tk_recorded_process *process = thread ? thread->process : event->process;
	if (!process && !(process = tk_process_find(recording, event->pid)))
		return NULL;
	if (event->kind == TK_EVENT_EXEC)
		return apply_exec(recording, process, event);
	if (apply_to_process(recording, process, event))
		return thread;
	if (!thread && !(thread = tk_thread_find(process, event->tid))) {
		if (event->kind == TK_EVENT_SAMPLE)
			tk_process_add_late_sample(recording, process, event->tid,
						   event->sample.stream, stream_sample_of(event));
		return NULL;
	}

	switch (event->kind) {
	case TK_EVENT_THREAD_EXIT:
		apply_exit(recording, thread, event);
		return NULL;
	case TK_EVENT_RENAME:
		tk_thread_rename(recording, thread, event->rename.name, false);
		tk_thread_row(recording, thread)->named = true;
		break;
	case TK_EVENT_ENTRY:
		thread->entry = event->entry;
		if (event->entry.i != TK_NONE)
			tk_thread_row(recording, thread)->entry =
				recording->profile->stacks.frame[event->entry.i];
		break;
	case TK_EVENT_IS_MAIN:
		tk_thread_row(recording, thread)->main = true;
		break;
	case TK_EVENT_MARKER:
		add_marker(tk_thread_row(recording, thread), event->marker.marker,
			   event->marker.fields);
		break;
	case TK_EVENT_SWITCH_IN:
		// If it seems to be running already, the record of its leaving was lost.
		if (thread->cpu.switches.state == TK_SWITCH_RUNNING)
			thread->cpu.switches.state = TK_SWITCH_UNKNOWN;
		switch_to(&thread->cpu, TK_SWITCH_RUNNING, event->time_ns);
		break;
	case TK_EVENT_SWITCH_OUT:
		switch_to(&thread->cpu,
			  event->switch_out.preempted ? TK_SWITCH_READY : TK_SWITCH_UNKNOWN,
			  event->time_ns);
		break;
	case TK_EVENT_SAMPLE:
		apply_sample(recording, thread, event);
		break;
	default:
		apply_off_cpu(recording, thread, event);
	}
	return thread;
}
