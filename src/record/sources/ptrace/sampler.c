// The recorder's side of the ptrace sampler.
#include "record/sources/ptrace/sampler.h"

#include "record/model/events.h"
#include "record/model/tasks.h"
#include "record/names/generated.h"
#include "record/names/remote_stacks.h"
#include "record/names/runtimes.h"
#include "record/sources/offcpu/offcpu.h"
#include "record/sources/offcpu/read_thread.h"
#include "record/sources/ptrace/tracer.h"
#include "record/system/recording_clock.h"

// In a process with many threads, only those that have run lately are sampled.
#define LATELY_NS (500 * TK_MS)
// A sample says nothing of the time before this.
#define MOST_WEIGHT_NS (25 * TK_MS)
enum {
	FEW_THREADS = 8
};

struct tk_ptrace_sampler {
	struct tk_tracer *tracer; // NULL until a process needs it.
	const char *failure;      // Why there is none, once that has been tried.
	struct tk_frame_converter frames;
};

void tk_ptrace_sampler_create(struct tk_recording *recording)
{
	recording->ptrace = TK_NEW(struct tk_ptrace_sampler, 1);
}

void tk_ptrace_sampler_forget_rows(struct tk_recording *recording)
{
	if (recording->ptrace)
		tk_frame_converter_reset(&recording->ptrace->frames);
}

void tk_ptrace_sampler_destroy(struct tk_recording *recording)
{
	if (!recording->ptrace)
		return;
	tk_tracer_destroy(recording->ptrace->tracer);
	tk_frame_converter_reset(&recording->ptrace->frames);
	tk_script_files_release(&recording->ptrace->frames.script_files);
	free(TK_TAKE(recording->ptrace));
}

bool tk_ptrace_sampler_start(struct tk_recording *recording)
{
	struct tk_ptrace_sampler *sampler = recording->ptrace;
	if (!sampler || sampler->tracer || sampler->failure)
		return sampler && sampler->tracer;
	if (!tk_tracer_can_stop_threads())
		sampler->failure = "this kernel does not report ptrace's stops as Linux does";
	else if (!(sampler->tracer = tk_tracer_create(recording->interval_ns)))
		sampler->failure = "tokay cannot start a thread";
	if (sampler->failure)
		return false;
	sampler->frames.profile = recording->profile;
	sampler->frames.symbolizer = recording->symbolizer;
	sampler->frames.binaries = tk_tracer_binaries(sampler->tracer);
	tk_binaries_skip_scripts(sampler->frames.binaries, recording->settings.leaves_runtimes);
	tk_profile_warn(recording->profile, "the ptrace sampler stops running threads, which can "
					    "cut a large read or write short");
	return true;
}

const char *tk_ptrace_sampler_failure(const struct tk_recording *recording)
{
	return recording->ptrace->failure;
}

static tk_stack_id stack_of(struct tk_recording *recording, struct tk_recorded_process *process,
			    const struct tk_traces *traces, const struct tk_traced_sample *sample)
{
	struct tk_stack_builder *builder = &recording->remote_stacks->builder;
	size_t depth = TK_MIN(sample->frame_count, (size_t)TK_MAX_DEPTH);
	tk_stack_builder_begin(builder, recording->profile,
			       !sample->whole || depth < sample->frame_count);
	int64_t time_ns = tk_recording_time(recording, sample->time_ns);
	recording->ptrace->frames.script_files.pid = process->pid;
	while (depth--) {
		tk_frame_id frame =
			tk_convert_frame(&recording->ptrace->frames,
					 traces->frame_keys.items[sample->first_frame + depth]);
		if (frame.i != TK_NONE)
			tk_stack_builder_push(
				builder, tk_generated_frame(recording, process, frame, time_ns));
	}
	return tk_stack_builder_top(builder);
}

static void read_sample(struct tk_recording *recording, const struct tk_traces *traces,
			const struct tk_traced_sample *sample)
{
	struct tk_recorded_process *process = tk_process_find(recording, sample->thread.pid);
	struct tk_recorded_thread *thread =
		process ? tk_thread_find(process, sample->thread.tid) : NULL;
	if (!thread || process->method != TK_METHOD_PTRACE)
		return;
	if (sample->failure) {
		tk_warn_of_process(
			recording, process,
			"could not be traced (%s): it has a debugger, belongs to another "
			"user, or ptrace is restricted; see `tokay doctor`",
			strerror(sample->failure));
		return;
	}
	// The id may have passed to another thread, before the sample or since.
	int64_t time_ns = tk_recording_time(recording, sample->time_ns);
	if (time_ns < thread->start_ns ||
	    !tk_offcpu_can_have_used(recording, thread, sample->cpu_ns))
		return;
	if (!sample->native)
		tk_warn_of_process(recording, process, TK_32_BIT_WARNING);
	tk_apply_runtime_findings(recording, thread, recording->ptrace->frames.binaries,
				  &sample->findings);
	struct tk_event event = {TK_EVENT_SAMPLE, time_ns, .thread = thread};
	event.sample.timer = TK_TIMER_PTRACE;
	event.sample.stack = stack_of(recording, process, traces, sample);
	event.sample.clock_ns = sample->cpu_ns;
	// A little over is allowed, to make up for the samples that found less to claim.
	event.sample.most_ns = TK_MIN(sample->since_ns + sample->since_ns / 8,
				      TK_MAX(MOST_WEIGHT_NS, 2 * recording->interval_ns));
	tk_model_apply(recording, &event);
}

static bool is_active(const struct tk_recording *recording, const struct tk_recorded_thread *thread)
{
	return thread->process->threads.count <= FEW_THREADS ||
	       recording->now_ns - tk_offcpu_last_ran_ns(recording, thread) < LATELY_NS;
}

static void choose_threads(struct tk_recording *recording)
{
	TK_ARRAY(struct tk_traced_thread) chosen = {0};
	for (size_t i = 0; i < recording->processes.count && !recording->paused; i++) {
		const struct tk_recorded_process *process = recording->processes.items[i];
		if (process->method != TK_METHOD_PTRACE || process->gone)
			continue;
		for (size_t k = 0; k < process->threads.count; k++)
			if (is_active(recording, process->threads.items[k]))
				TK_PUSH(chosen, {process->pid, process->threads.items[k]->tid});
	}
	tk_tracer_watch(recording->ptrace->tracer, chosen.items, chosen.count);
	free(chosen.items);
}

void tk_ptrace_drain(struct tk_recording *recording)
{
	if (!recording->ptrace || !recording->ptrace->tracer)
		return;
	const struct tk_traces *traces = tk_tracer_take(recording->ptrace->tracer);
	for (size_t i = 0; i < traces->samples.count; i++)
		read_sample(recording, traces, &traces->samples.items[i]);
	choose_threads(recording);
}
