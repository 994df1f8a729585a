// Turns a thread's states into readings, and writes its off-CPU samples and waits to the profile.
#include "record/model/offcpu_thread.h"

#include "process/clock.h"
#include "record/model/samples.h"

void tk_offcpu_thread_begin(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	thread->offcpu = TK_NEW(struct tk_offcpu_thread, 1);
	*thread->offcpu = (struct tk_offcpu_thread){
		.sites = {.jank_ns = recording->jank_ns, .sure_since_ns = thread->start_ns},
		.waits = {.thread = thread->row},
		.last_wait_stack = TK_NO_STACK,
		.ready_origin_ns = -1,
	};
	tk_offcpu_time_open(&thread->offcpu->time, thread->start_ns);
	// The command sleeps once before its exec, while the recorder gets ready for it.
	thread->offcpu->time.sleeps_explained =
		thread->process->is_command && thread->tid == thread->process->pid;
}

static void add_reading(struct tk_offcpu_thread *offcpu, struct tk_reading reading)
{
	tk_offcpu_time_add(&offcpu->time, reading);
	if (offcpu->in_seen_call)
		tk_call_sites_leave(&offcpu->sites, reading.wait, reading.time_ns);
}

void tk_offcpu_thread_extend_wait(struct tk_offcpu_thread *offcpu, int64_t time_ns)
{
	struct tk_reading reading = *tk_offcpu_time_last(&offcpu->time);
	reading.asleep_ns += time_ns - reading.time_ns;
	reading.time_ns = time_ns;
	reading.ran = TK_NO_STACK;
	reading.after_stall = false;
	if (reading.wait.i != TK_NONE)
		add_reading(offcpu, reading);
}

static void note_loop_call(struct tk_offcpu_thread *offcpu, const struct tk_thread_state *state,
			   int64_t time_ns)
{
	offcpu->in_seen_call = state->loop_call == TK_IN_POLL_CALL;
	struct tk_loop_calls call = {
		.start_ns = time_ns, .stack = state->wait, .source = TK_LOOP_SEEN, .sp = state->sp};
	if (state->sp && offcpu->in_seen_call)
		tk_call_sites_enter(&offcpu->sites, call);
	else if (state->sp && state->loop_call == TK_IN_FUTEX_CALL)
		tk_call_sites_count_futex(&offcpu->sites, call);
}

void tk_offcpu_thread_add_state(struct tk_recording *recording, struct tk_recorded_thread *thread,
				const struct tk_thread_state *state, int64_t time_ns)
{
	struct tk_offcpu_thread *offcpu = thread->offcpu;
	const struct tk_reading *last = tk_last_reading(thread);
	note_loop_call(offcpu, state, TK_MIN(recording->now_ns, time_ns));
	tk_thread_note_cpu(recording, thread, state->running_ns);
	int64_t off_cpu_ns = time_ns - thread->start_ns - thread->cpu.latest_ns / TK_US * TK_US;
	if (offcpu->ready_origin_ns < 0)
		offcpu->ready_origin_ns =
			thread->cpu.origin_ns ? (int64_t)state->ready_ns
					      : TK_MAX((int64_t)state->ready_ns - off_cpu_ns, 0);
	int64_t ready_ns = ((int64_t)state->ready_ns - offcpu->ready_origin_ns) / TK_US * TK_US;
	ready_ns = TK_MAX(ready_ns, last->ready_ns);
	add_reading(offcpu, (struct tk_reading){
				    .time_ns = time_ns,
				    .ready_ns = ready_ns,
				    .asleep_ns = off_cpu_ns - ready_ns,
				    .timeslices = state->timeslices,
				    .wait = state->wait,
				    .ran = TK_NO_STACK,
				    .stayed_runnable = state->stayed_runnable,
				    .idle = state->idle,
				    .after_stall = tk_stall_fills(recording->stall, last->time_ns,
								  recording->now_ns),
				    .polls = state->polls,
				    .seen = state->seen,
			    });
}

// Ready time is charged to the running sample that ends it, or else the one before.
static void find_running_samples(const struct tk_samples *samples, struct tk_offcpu_time *offcpu)
{
	size_t row = 0;
	tk_stack_id stack = offcpu->readings.items[0].ran;
	int64_t stack_ns = offcpu->readings.items[0].time_ns;
	for (size_t i = 1; i < offcpu->readings.count; i++) {
		struct tk_reading *reading = &offcpu->readings.items[i];
		for (;
		     row < samples->count && (stack.i == TK_NONE || stack_ns < reading[-1].time_ns);
		     row++) {
			if (tk_sample_duration_ns(samples, row))
				continue;
			if (samples->start_ns[row] > reading->time_ns + TK_NEIGHBOURING_NS)
				break;
			stack = samples->stack[row];
			stack_ns = samples->start_ns[row];
		}
		if (reading->ran.i == TK_NONE &&
		    stack_ns > reading[-1].time_ns - TK_NEIGHBOURING_NS)
			reading->ran = stack;
	}
}

static void prepare(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	struct tk_offcpu_time *time = &thread->offcpu->time;
	thread->offcpu->waits.has_agent = thread->has_agent && !recording->settings.leaves_waits;
	for (size_t i = 0; i < time->calls.count; i++) {
		struct tk_timed_calls *call = &time->calls.items[i];
		if (call->target.rule > TK_BY_NO_THREAD && !call->woken_ns)
			call->woken_ns = tk_wait_pairs_last_wake_ns(recording->pairs, call->target,
								    call->start_ns, call->end_ns);
	}
	find_running_samples(&tk_thread_row(recording, thread)->samples, time);
	time->unsampled = tk_unsampled_stack(recording->profile, thread->entry);
}

static void write_samples(struct tk_recording *recording, struct tk_recorded_thread *thread,
			  int64_t time_ns)
{
	tk_call_sites_flush(&thread->offcpu->sites, recording->profile,
			    tk_thread_row(recording, thread), time_ns);
	struct tk_offcpu_time *time = &thread->offcpu->time;
	for (size_t i = 0; i < time->samples.count; i++)
		tk_recording_add_sample(recording, thread->row, time->samples.items[i].sample,
					time->samples.items[i].weight_ns);
	time->samples.count = 0;
	if (time->blind_ns)
		tk_profile_warn(recording->profile,
				"tokay was held up at times; waits that began or ended meanwhile "
				"are under " TK_UNSAMPLED_NAME);
	time->blind_ns = 0;
}

void tk_offcpu_thread_flush(struct tk_recording *recording, struct tk_recorded_thread *thread,
			    int64_t until_ns)
{
	struct tk_offcpu_thread *offcpu = thread->offcpu;
	prepare(recording, thread);
	tk_offcpu_time_settle(&offcpu->time, until_ns);
	write_samples(recording, thread, until_ns);
	tk_polled_waits_flush(&offcpu->waits, &offcpu->time, recording->pairs, recording->profile);
}

// A thread with an agent would have logged the end of a timed wait, and its own exit.
static enum tk_last_wait judge_last_wait(const struct tk_recorded_thread *thread)
{
	if (thread->offcpu->knows_sleeps)
		return TK_NOT_LAST;
	bool is_cut_off = thread->offcpu->waits.has_agent && thread->tid != thread->process->pid &&
			  thread->process->gone;
	return is_cut_off ? TK_LAST_UNFINISHED : TK_LAST_UNSURE;
}

void tk_offcpu_thread_end(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	struct tk_offcpu_thread *offcpu = thread->offcpu;
	int64_t end_ns = tk_thread_row(recording, thread)->end_ns;
	prepare(recording, thread);
	offcpu->time.least_ready_ns = thread->cpu.switches.ready_ns / TK_US * TK_US;
	tk_offcpu_time_close(&offcpu->time, end_ns,
			     end_ns - thread->start_ns - thread->cpu.charged_ns, recording->stall);
	write_samples(recording, thread, end_ns);
	tk_polled_waits_close(&offcpu->waits, &offcpu->time, recording->pairs,
			      judge_last_wait(thread));
	tk_call_sites_release(&offcpu->sites);
	tk_offcpu_time_release(&offcpu->time);
	free(TK_TAKE(thread->offcpu));
}

static void remap_stack(tk_stack_id *stack, struct tk_copier *copier)
{
	*stack = tk_copy_stack(copier, *stack);
}

static void remap_reading(struct tk_wait_pairs *pairs, struct tk_reading *reading,
			  struct tk_copier *copier)
{
	remap_stack(&reading->wait, copier);
	remap_stack(&reading->ran, copier);
	tk_wait_pairs_remap_target(pairs, &reading->seen.target, copier);
}

void tk_offcpu_thread_remap(struct tk_recording *recording, struct tk_recorded_thread *thread,
			    struct tk_copier *copier)
{
	struct tk_offcpu_thread *offcpu = thread->offcpu;
	struct tk_offcpu_time *time = &offcpu->time;
	for (size_t i = 0; i < time->readings.count; i++)
		remap_reading(recording->pairs, &time->readings.items[i], copier);
	remap_reading(recording->pairs, &time->brief, copier);
	for (size_t i = 0; i < time->calls.count; i++)
		remap_stack(&time->calls.items[i].stack, copier);
	tk_wait_pairs_remap_target(recording->pairs, &offcpu->waits.open.wait.target, copier);
	offcpu->waits.thread = thread->row;
	offcpu->waits.is_in_segment = false;
	remap_stack(&offcpu->last_wait_stack, copier);
	for (size_t i = 0; i < offcpu->sites.all.count; i++)
		remap_stack(&offcpu->sites.all.items[i].run.stack, copier);
	// A flight recorder may drop the earlier segments, so each has its own counts.
	tk_map_release(&offcpu->sites.futex_waits);
}
