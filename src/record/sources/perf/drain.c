// Reads the kernel's records in the order in which things happened.
#include "record/sources/perf/drain.h"

#include "process/copied_stack.h"
#include "record/model/events.h"
#include "record/model/tasks.h"
#include "record/names/remote_stacks.h"
#include "record/names/runtimes.h"
#include "record/sources/offcpu/read_thread.h"
#include "record/sources/perf/frame_readers.h"
#include "record/sources/perf/sampler.h"
#include "record/sources/perf/state.h"
#include "record/sources/proc/discovery.h"
#include "record/system/recording_clock.h"

#define CHECK_PERIOD_NS (20 * TK_MS)
#define SWEEP_PERIOD_NS (250 * TK_MS)

// One record, and the thread that it came from.
struct drain {
	struct tk_recording *recording;
	void (*on_exec)(struct tk_recording *, struct tk_recorded_process *, int64_t time_ns);
	struct tk_perf_record record;
	int64_t time_ns;
	struct tk_recorded_process *process;
	struct tk_recorded_thread *thread;
};

// Applies an event of the record's thread, which must outlive it.
static void apply(struct drain *drain, struct tk_event event)
{
	event.time_ns = drain->time_ns;
	event.thread = drain->thread;
	int64_t before_ns = drain->thread->cpu.switches.cpu_ns;
	tk_model_apply(drain->recording, &event);
	drain->process->perf->coverage.seen_ns += drain->thread->cpu.switches.cpu_ns - before_ns;
}

// If so, /proc may since have shown another thread under its id.
static bool may_lose_id(const struct drain *drain)
{
	return drain->thread->tid == drain->process->pid &&
	       tk_perf_rings_exec_lies_ahead(tk_perf_events_rings(drain->recording->perf->events),
					     drain->process->pid);
}

// Now and then, a sample comes with a reading of the thread's clock. That is later than the sample,
// and up to a tick out of date.
static void add_clock_reading(struct drain *drain, struct tk_event *event)
{
	struct tk_recording *recording = drain->recording;
	struct tk_recorded_thread *thread = drain->thread;
	if (recording->now_ns - thread->perf.checked_ns < CHECK_PERIOD_NS)
		return;
	thread->perf.checked_ns = recording->now_ns;
	uint64_t clock_ns = tk_read_thread_clock(thread->tid);
	if (!clock_ns || !tk_offcpu_can_have_used(recording, thread, clock_ns) ||
	    may_lose_id(drain))
		return;
	uint64_t since_ns = TK_MIN((uint64_t)tk_monotonic_ns() - drain->record.time_ns, clock_ns);
	event->sample.clock_ns = clock_ns - since_ns;
	event->sample.clock_error_ns = (int64_t)since_ns + recording->tick_ns;
}

static tk_stack_id add_kernel_frames(struct tk_recording *recording, struct tk_cursor chain)
{
	struct tk_stack_builder *builder = &recording->remote_stacks->builder;
	for (size_t at = tk_cursor_left(&chain) / 8; at--;)
		tk_stack_builder_push(builder, tk_perf_kernel_frame(recording, chain, at));
	return tk_stack_builder_top(builder);
}

static void read_sample(struct drain *drain)
{
	struct tk_recording *recording = drain->recording;
	struct tk_event event = {TK_EVENT_SAMPLE, .sample.timer = TK_TIMER_PERF};
	event.sample.most_ns = tk_perf_events_period_ns(recording->perf->events);
	drain->process->perf->coverage.sampled_ns += event.sample.most_ns;
	add_clock_reading(drain, &event);

	struct tk_perf_sample sample;
	tk_perf_sample_parse(&drain->record, &sample);
	if (sample.abi == PERF_SAMPLE_REGS_ABI_32)
		tk_warn_of_process(recording, drain->process, TK_32_BIT_WARNING);
	struct tk_remote_stacks *stacks = recording->remote_stacks;
	tk_copied_stack_walk(&sample, drain->process->perf->space, drain->thread->tid,
			     tk_frame_readers_find(recording->perf->frame_readers,
						   drain->record.tid, drain->record.time_ns),
			     &stacks->last);
	recording->perf->late_snapshots += stacks->last.findings.lacks_native_frames;
	tk_apply_runtime_findings(recording, drain->thread, stacks->converter.binaries,
				  &stacks->last.findings);
	stacks->labels.count = 0;
	tk_remote_stacks_intern(stacks, recording, NULL, drain->process, drain->time_ns);
	event.sample.stack = add_kernel_frames(recording, sample.kernel_chain);
	apply(drain, event);
}

static void read_switch(struct drain *drain)
{
	uint16_t misc = drain->record.misc;
	apply(drain,
	      (struct tk_event){
		      misc & PERF_RECORD_MISC_SWITCH_OUT ? TK_EVENT_SWITCH_OUT : TK_EVENT_SWITCH_IN,
		      .switch_out.preempted = misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
	      });
}

static void read_mapping(struct drain *drain)
{
	tk_address_space_add_record(drain->process->perf->space, &drain->record);
}

static void read_exit(struct drain *drain)
{
	struct tk_event event = {TK_EVENT_THREAD_EXIT, drain->time_ns, .thread = drain->thread};
	event.exit.loses_id = drain->process->threads.count > 1 && may_lose_id(drain);
	tk_model_apply(drain->recording, &event);
}

static void read_name(struct drain *drain)
{
	struct tk_perf_comm comm;
	tk_perf_comm_parse(&drain->record, &comm);
	struct tk_event event = {TK_EVENT_RENAME, drain->time_ns, drain->process->pid, comm.tid,
				 .rename.name = comm.name};
	if (tk_perf_record_is_exec(&drain->record))
		event = (struct tk_event){TK_EVENT_EXEC, drain->time_ns, drain->process->pid,
					  .exec.name = comm.name};
	tk_model_apply(drain->recording, &event);
}

static void read_fork(struct drain *drain)
{
	struct tk_recording *recording = drain->recording;
	struct tk_perf_task task;
	tk_perf_task_parse(&drain->record, &task);
	// The agent may follow it there.
	if (drain->process->method != TK_METHOD_PERF)
		return;
	struct tk_recorded_thread *thread = tk_model_apply(
		recording, &(struct tk_event){TK_EVENT_FORK, drain->time_ns, task.pid, task.tid,
					      .fork = {drain->process->pid, drain->thread->tid}});
	if (!thread || thread->process->method == TK_METHOD_AGENT)
		return;
	thread->perf.source = TK_MAX(thread->perf.source, drain->thread->perf.source);
	thread->perf.checked_ns = drain->time_ns;
	struct tk_recorded_process *child = thread->process;
	if (child->method == TK_METHOD_UNDECIDED) {
		tk_process_set_method(recording, child, TK_METHOD_PERF, child->reason);
		tk_perf_process_of(recording, child, drain->process->perf);
	}
}

// Any kind of record may have been among them.
static void read_loss(struct tk_recording *recording, const struct tk_perf_record *record)
{
	TK_REPORT_LOSS(recording, .samples = tk_perf_lost_count(record));
	tk_profile_warn(recording->profile,
			"the count of lost samples includes context switches and other records, "
			"which the kernel does not count apart");
	recording->perf->lost_records = true;
	tk_model_apply(recording, &(struct tk_event){TK_EVENT_GAP});
}

static void read_throttle(struct tk_recording *recording)
{
	TK_REPORT_LOSS(recording, .throttles = 1);
	tk_profile_warn(recording->profile,
			"the kernel throttled sampling, and the time that it skipped is "
			"under " TK_UNSAMPLED_NAME
			"; lower --rate, or raise kernel.perf_event_max_sample_rate");
}

// Whether the record is to be read, in a process that is mainly sampled in another way.
static bool accept_from_other_method(struct drain *drain)
{
	struct tk_recorded_process *process = drain->process;
	const struct tk_perf_record *record = &drain->record;
	if (!process->perf || process->method > TK_METHOD_AGENT)
		return false;
	if (tk_perf_record_is_exec(record)) {
		if (process->image && drain->time_ns <= process->image_start_ns)
			return false;
		drain->on_exec(drain->recording, process, drain->time_ns);
		return true;
	}
	struct tk_recorded_thread *thread = tk_thread_find(process, record->tid);
	// An exec that gains privileges ends the events.
	if (thread && process->pending_exec && record->type == PERF_RECORD_EXIT)
		thread->perf.source = 0;
	return thread && !thread->slot && !process->pending_exec;
}

// A record from a thread that is not known means an exec, or that records were lost.
static struct tk_recorded_thread *add_unknown_thread(struct drain *drain)
{
	struct tk_recording *recording = drain->recording;
	struct tk_recorded_process *process = drain->process;
	pid_t tid = drain->record.tid;
	// Exec gives its caller the main thread's id, once all the others have exited.
	if (tid == process->pid && process->threads.count == 1)
		return tk_model_pass_main_id(recording, process->threads.items[0], drain->time_ns);
	if (tid != process->pid && tk_map_get(&process->ended_tids, (uint64_t)tid) != TK_NONE)
		return NULL;
	struct tk_recorded_thread *thread =
		tk_discover_thread(recording, process, tid, tid == process->pid);
	if (!thread && tk_perf_record_is_exec(&drain->record))
		thread = tk_thread_begin(
			recording, process,
			(struct tk_thread_start){tid, .name = "", .time_ns = drain->time_ns});
	if (thread)
		process->exit_ns = TK_NO_TIME;
	return thread;
}

// Finds the record's process and thread, and returns whether it counts.
static bool place(struct drain *drain)
{
	struct tk_recording *recording = drain->recording;
	const struct tk_perf_record *record = &drain->record;
	struct tk_recorded_process *process = drain->process =
		tk_process_find(recording, record->pid);
	uint64_t source = tk_perf_events_source(recording->perf->events, record->event_id);
	if (!process || !source ||
	    (process->method != TK_METHOD_PERF && !accept_from_other_method(drain)))
		return false;
	tk_perf_process_of(recording, process, NULL);
	drain->thread = tk_thread_find(process, record->tid);
	if (!drain->thread && record->type != PERF_RECORD_EXIT)
		drain->thread = add_unknown_thread(drain);
	if (!drain->thread || source < drain->thread->perf.source)
		return false;
	drain->thread->perf.source = source;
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
	else if (type == PERF_RECORD_THROTTLE)
		read_throttle(drain->recording);
	else if (type < TK_COUNT(readers) && readers[type] && place(drain))
		readers[type](drain);
}

void tk_perf_gather(struct tk_recording *recording)
{
	if (!recording->perf->events)
		return;
	tk_perf_rings_gather(tk_perf_events_rings(recording->perf->events));
	tk_recording_read_clock(recording);
	tk_frame_readers_gather(recording->perf->frame_readers);
}

// Only some of these processes' threads have events to report their mappings.
static void refresh_partial_mappings(struct tk_recording *recording)
{
	for (size_t i = 0; i < recording->processes.count; i++) {
		struct tk_recorded_process *process = recording->processes.items[i];
		if (process->perf && process->method == TK_METHOD_AGENT &&
		    process->has_unsampled_threads)
			tk_perf_read_mappings(recording, process);
	}
}

void tk_perf_drain(struct tk_recording *recording,
		   void (*on_exec)(struct tk_recording *, struct tk_recorded_process *,
				   int64_t time_ns))
{
	struct tk_perf_sampler *perf = recording->perf;
	if (!perf->events)
		return;
	struct tk_perf_rings *rings = tk_perf_events_rings(perf->events);
	for (struct drain drain = {recording, on_exec}; tk_perf_rings_next(rings, &drain.record);)
		read_record(&drain);
	for (size_t i = 0; i < recording->processes.count; i++)
		tk_perf_start_snapshots(recording, recording->processes.items[i]);
	if (perf->lost_records)
		tk_perf_recover(recording);
	perf->lost_records = false;
	if (recording->now_ns - perf->swept_ns >= SWEEP_PERIOD_NS) {
		tk_perf_events_sweep(perf->events);
		refresh_partial_mappings(recording);
		perf->swept_ns = recording->now_ns;
	}
}
