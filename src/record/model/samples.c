// Adds samples to the profile, and makes up those for time that was not sampled.
#include "record/model/samples.h"

#include <math.h>

#include "process/clock.h"

void tk_recording_add_sample(struct tk_recording *recording, uint32_t row, struct tk_sample sample,
			     int64_t weight_ns)
{
	if (weight_ns <= 0)
		return;
	struct tk_samples *samples = &recording->profile->threads.items[row].samples;
	tk_samples_set_value(samples, tk_samples_add(samples, sample), 0,
			     (double)weight_ns / (double)recording->interval_ns);
}

tk_stack_id tk_synthetic_stack(struct tk_profile *profile, tk_stack_id parent, const char *name)
{
	return tk_stacks_intern(&profile->stacks, parent,
				tk_profile_synthetic_frame(profile, name));
}

int64_t tk_thread_note_cpu(struct tk_recording *recording, struct tk_recorded_thread *thread,
			   uint64_t clock_ns)
{
	// No thread can have run for longer than the recording, whatever its process claims.
	uint64_t origin_ns = (uint64_t)thread->cpu.origin_ns;
	uint64_t used_ns = clock_ns > origin_ns ? clock_ns - origin_ns : 0;
	int64_t reading_ns = (int64_t)TK_MIN(used_ns, (uint64_t)(recording->now_ns + TK_SECOND));
	thread->cpu.latest_ns = TK_MAX(thread->cpu.latest_ns, reading_ns);
	return reading_ns;
}

static void settle(struct tk_recording *recording, struct tk_recorded_thread *thread,
		   int64_t time_ns, int64_t cpu_ns, bool all)
{
	struct tk_cpu_time *cpu = &thread->cpu;
	int64_t shortfall_ns = tk_cpu_time_shortfall(cpu, cpu_ns, all);
	if (shortfall_ns) {
		// It is not known when the thread ran, only that it was since `balanced_ns`.
		int64_t start_ns = TK_MAX(TK_MIN(cpu->balanced_ns, time_ns - shortfall_ns),
					  tk_thread_row(recording, thread)->start_ns);
		struct tk_sample sample = {
			.start_ns = start_ns,
			.duration_ns = TK_MAX(time_ns - start_ns, INT64_C(0)),
			.stack = tk_unsampled_stack(recording->profile, thread->entry),
		};
		tk_recording_add_sample(recording, thread->row, sample, shortfall_ns);
	}
	if (shortfall_ns || cpu_ns - cpu->charged_ns < recording->tick_ns)
		cpu->balanced_ns = time_ns;
}

void tk_thread_settle(struct tk_recording *recording, struct tk_recorded_thread *thread,
		      int64_t time_ns, bool all)
{
	settle(recording, thread, time_ns, thread->cpu.latest_ns, all);
}

void tk_thread_settle_up_to(struct tk_recording *recording, struct tk_recorded_thread *thread,
			    int64_t time_ns, int64_t cpu_ns)
{
	settle(recording, thread, time_ns, cpu_ns, true);
}

// A perf period runs on from one thread into the next, so a short thread's samples can stand for
// more than its whole life.
void tk_thread_take_back_excess(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	struct tk_samples *samples = &tk_thread_row(recording, thread)->samples;
	int64_t excess_ns = thread->cpu.charged_ns - thread->cpu.latest_ns;
	size_t last = samples->count;
	while (last && tk_sample_state(samples, last - 1) != TK_RUNNING)
		last--;
	if (excess_ns <= 0 || !last)
		return;
	double interval_ns = (double)recording->interval_ns;
	int64_t weight_ns = llround(tk_sample_value(samples, last - 1, 0) * interval_ns);
	int64_t kept_ns = TK_MAX((weight_ns - excess_ns) / TK_US * TK_US, TK_US);
	tk_samples_set_value(samples, last - 1, 0, (double)kept_ns / interval_ns);
	thread->cpu.charged_ns -= weight_ns - kept_ns;
}

// glibc calls a thread's function from clone and start_thread, and main from the program's _start
// and two functions of its own. No other way in is known without names, which come later.
void tk_thread_find_entry(struct tk_recording *recording, struct tk_recorded_thread *thread,
			  tk_stack_id stack)
{
	const struct tk_profile *profile = recording->profile;
	if (thread->entry.i != TK_NONE)
		return;
	tk_stack_id outer[4] = {TK_NO_STACK, TK_NO_STACK, TK_NO_STACK, TK_NO_STACK};
	for (; stack.i != TK_NONE; stack = profile->stacks.parent[stack.i]) {
		memmove(outer + 1, outer, sizeof outer - sizeof *outer);
		outer[0] = stack;
	}
	uint32_t in[TK_COUNT(outer)];
	for (size_t i = 0; i < TK_COUNT(outer); i++)
		in[i] = outer[i].i == TK_NONE ? TK_NONE
					      : tk_stack_frame(profile, outer[i])->library.i;
	if (in[0] == TK_NONE || in[2] == TK_NONE)
		return;
	if (thread->tid != thread->process->pid && in[0] == in[1] && in[2] != in[1])
		thread->entry = outer[2];
	else if (thread->tid == thread->process->pid && in[0] != in[1] && in[1] == in[2] &&
		 in[3] == in[0])
		thread->entry = outer[3];
	else
		return;
	tk_thread_row(recording, thread)->entry = profile->stacks.frame[thread->entry.i];
}
