// The recorder's side of the ptrace sampler.
#include "record/outside/trace_drain.h"

#include "process/clock.h"
#include "record/names/generated.h"
#include "record/outside/followed.h"
#include "record/outside/outside.h"
#include "record/threads.h"
#include "record/waits/waits.h"

// In a process with many threads, only those that have run lately are looked at.
#define LATELY_NS (500 * TK_MS)
// A sample says nothing of the time before this.
#define MOST_WEIGHT_NS (25 * TK_MS)
enum {
	FEW_THREADS = 8
};

static tk_stack_id stack_of(struct tk_recording *recording, struct tk_recorded_process *process,
			    const struct tk_traces *traces, const struct tk_traced_sample *sample)
{
	struct tk_stack_builder *builder = &tk_waits_stacks(recording)->builder;
	size_t depth = TK_MIN(sample->frame_count, (size_t)TK_MAX_DEPTH);
	tk_stack_builder_begin(builder, recording->profile,
			       !sample->whole || depth < sample->frame_count);
	int64_t time_ns = tk_recording_time(recording, sample->time_ns);
	while (depth--) {
		tk_frame_id frame =
			tk_convert_frame(&recording->outside->traced_frames,
					 traces->codes.items[sample->first_frame + depth]);
		if (frame.i != TK_NONE)
			tk_stack_builder_push(
				builder, tk_generated_frame(recording, process, frame, time_ns));
	}
	return tk_stack_builder_top(builder);
}

static void read_sample(struct tk_recording *recording, const struct tk_traces *traces,
			const struct tk_traced_sample *sample)
{
	struct tk_recorded_process *process = tk_outside_find(recording, sample->thread.pid);
	struct tk_recorded_thread *thread =
		process ? tk_followed_thread(process, sample->thread.tid) : NULL;
	if (!thread)
		return;
	if (sample->failure) {
		tk_profile_warn(
			recording->profile,
			"%s could not be traced (%s): it has a debugger, belongs to another "
			"user, or ptrace is restricted; see `tokay doctor`",
			tk_followed_name(recording, process), strerror(sample->failure));
		return;
	}
	// The id may have passed to another thread, before the sample or since.
	int64_t time_ns = tk_recording_time(recording, sample->time_ns);
	if (time_ns < tk_thread_row(recording, thread)->start_ns ||
	    !tk_waits_can_have_used(recording, thread, sample->cpu_ns))
		return;
	if (!sample->native)
		tk_followed_warn_32_bit(recording, process);
	// A little over is allowed, to make up for the samples that found less to claim.
	int64_t most_ns = TK_MIN(sample->since_ns + sample->since_ns / 8,
				 TK_MAX(MOST_WEIGHT_NS, 2 * recording->profile->interval_ns));
	int64_t weight_ns = tk_ledger_claim(
		&thread->ledger, tk_thread_note_cpu(recording, thread, sample->cpu_ns), most_ns);
	struct tk_sample point = {.start_ns = time_ns,
				  .stack = stack_of(recording, process, traces, sample)};
	tk_followed_note_entry(recording, thread, point.stack);
	tk_recording_add_sample(recording, thread, point, weight_ns);
	recording->samples += weight_ns > 0;
}

static bool is_active(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	struct tk_outside_thread *state = &thread->outside;
	if (state->cpu_ns != thread->final_cpu_ns || !state->checked_ns)
		state->checked_ns = recording->now_ns;
	state->cpu_ns = thread->final_cpu_ns;
	return thread->process->threads.count <= FEW_THREADS ||
	       recording->now_ns - state->checked_ns < LATELY_NS;
}

static void choose_threads(struct tk_recording *recording)
{
	TK_ARRAY(struct tk_traced_thread) chosen = {0};
	for (size_t i = 0; i < recording->processes.count; i++) {
		const struct tk_recorded_process *process = recording->processes.items[i];
		if (!process->followed || process->followed->method != TK_METHOD_PTRACE ||
		    process->gone)
			continue;
		for (size_t k = 0; k < process->threads.count; k++)
			if (is_active(recording, process->threads.items[k]))
				TK_PUSH(chosen, {process->pid, process->threads.items[k]->tid});
	}
	tk_tracer_watch(recording->outside->tracer, chosen.items, chosen.count);
	free(chosen.items);
}

void tk_trace_drain(struct tk_recording *recording)
{
	const struct tk_traces *traces = tk_tracer_take(recording->outside->tracer);
	for (size_t i = 0; i < traces->samples.count; i++)
		read_sample(recording, traces, &traces->samples.items[i]);
	choose_threads(recording);
}
