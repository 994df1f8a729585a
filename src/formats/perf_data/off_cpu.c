// Turns the context switches in perf.data into waits.
#include "formats/perf_data/off_cpu.h"

#include <inttypes.h>

#include "formats/android/waits.h"
#include "formats/demangle.h"
#include "profile/copy.h"
#include "profile/naming.h"

#define NO_STACK_NAME "(wait without a stack)"

void tk_off_cpu_release(struct tk_off_cpu *off_cpu)
{
	TK_CLEAR(off_cpu->threads);
	TK_CLEAR(off_cpu->waits);
}

static struct tk_off_cpu_thread *state_of(struct tk_off_cpu *off_cpu,
					  const struct tk_perfdata_thread *thread)
{
	while (off_cpu->threads.count <= thread->index)
		TK_PUSH(off_cpu->threads, {0});
	return &off_cpu->threads.items[thread->index];
}

static void add_wait(struct tk_off_cpu *off_cpu, struct tk_perfdata_thread *thread,
		     struct tk_sample wait, int64_t end_ns)
{
	wait.duration_ns = end_ns - wait.start_ns;
	// Thread 0 is every CPU's idle task.
	if (wait.duration_ns > 0 && thread->tid > 0)
		TK_PUSH(off_cpu->waits, {thread, wait});
}

static void end_wait(struct tk_off_cpu *off_cpu, struct tk_perfdata_thread *thread, int64_t time_ns)
{
	struct tk_off_cpu_thread *state = state_of(off_cpu, thread);
	struct tk_sample wait = state->wait;
	if (state->is_off && state->woken_ns && wait.state != TK_READY) {
		add_wait(off_cpu, thread, wait, TK_MIN(state->woken_ns, time_ns));
		wait.start_ns = TK_MAX(state->woken_ns, wait.start_ns);
		wait.state = TK_READY;
	}
	if (state->is_off)
		add_wait(off_cpu, thread, wait, time_ns);
	*state = (struct tk_off_cpu_thread){0};
}

// The thread is running, but no record told when it came back.
static void drop_wait(struct tk_off_cpu *off_cpu, struct tk_perfdata_thread *thread)
{
	struct tk_off_cpu_thread *state = state_of(off_cpu, thread);
	off_cpu->without_end += state->is_off && thread->tid > 0;
	*state = (struct tk_off_cpu_thread){0};
}

void tk_off_cpu_note_sample(struct tk_off_cpu *off_cpu, struct tk_perfdata_thread *thread,
			    int64_t time_ns)
{
	if (off_cpu->ends_at_next_sample && !off_cpu->has_switch_records)
		end_wait(off_cpu, thread, time_ns);
}

void tk_off_cpu_note_switch_sample(struct tk_off_cpu *off_cpu, struct tk_perfdata_thread *thread,
				   struct tk_sample wait)
{
	struct tk_off_cpu_thread *state = state_of(off_cpu, thread);
	bool has_state = wait.state != TK_RUNNING;
	// A recording may have two events that fire at each switch.
	bool same_switch = state->is_off && !state->has_record && has_state != state->has_state;
	if (same_switch && !has_state)
		return;
	if (!same_switch)
		drop_wait(off_cpu, thread);
	wait.state = has_state ? wait.state : TK_BLOCKED;
	*state = (struct tk_off_cpu_thread){.is_off = true, .has_state = has_state, .wait = wait};
}

void tk_off_cpu_read_switch(struct tk_off_cpu *off_cpu, struct tk_perfdata_thread *thread,
			    const struct tk_perf_record *record)
{
	int64_t time_ns = (int64_t)record->time_ns;
	off_cpu->has_switch_records = true;
	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		end_wait(off_cpu, thread, time_ns);
		return;
	}
	struct tk_off_cpu_thread *state = state_of(off_cpu, thread);
	if (state->has_record)
		drop_wait(off_cpu, thread);
	if (!state->is_off)
		state->wait =
			(struct tk_sample){time_ns, .stack = TK_NO_STACK, .state = TK_BLOCKED};
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		state->wait.state = TK_READY;
	state->is_off = state->has_record = true;
}

void tk_off_cpu_note_wake_up(struct tk_off_cpu *off_cpu, struct tk_perfdata_thread *thread,
			     int64_t time_ns)
{
	struct tk_off_cpu_thread *state = thread ? state_of(off_cpu, thread) : NULL;
	if (state && state->is_off && !state->woken_ns)
		state->woken_ns = time_ns;
}

void tk_off_cpu_note_switch_in(struct tk_off_cpu *off_cpu, struct tk_perfdata_thread *thread,
			       int64_t time_ns)
{
	if (thread && !off_cpu->has_switch_records)
		end_wait(off_cpu, thread, time_ns);
}

// Waits count in the first value that is a time, and in the next if that is the same event's
// period.
static void add_to_profile(const struct tk_off_cpu *off_cpu, struct tk_perfdata_tasks *tasks,
			   uint32_t first_value)
{
	struct tk_profile *profile = tasks->profile;
	tk_stack_id no_stack = tk_stacks_intern(&profile->stacks, TK_NO_STACK,
						tk_profile_synthetic_frame(profile, NO_STACK_NAME));
	for (size_t i = 0; i < off_cpu->waits.count; i++) {
		struct tk_off_cpu_wait wait = off_cpu->waits.items[i];
		struct tk_samples *samples = &tk_perfdata_thread_row(tasks, wait.thread)->samples;
		wait.sample.stack = wait.sample.stack.i == TK_NONE ? no_stack : wait.sample.stack;
		size_t row = tk_samples_add(samples, wait.sample);
		for (uint32_t value = 0; value < profile->values.count; value++) {
			double ns_per_unit = profile->values.items[value].ns_per_unit;
			bool counts = value - first_value <= 1 && ns_per_unit;
			tk_samples_set_value(samples, row, value,
					     counts ? (double)wait.sample.duration_ns / ns_per_unit
						    : 0);
		}
	}
}

// For a recording in which no event stands for time.
static uint32_t add_wait_value(struct tk_profile *profile)
{
	uint32_t value = tk_profile_add_value(profile, "wait", "nanoseconds", 1);
	for (size_t i = 0; value != TK_NONE && i < profile->threads.count; i++) {
		struct tk_samples *samples = &profile->threads.items[i].samples;
		for (size_t row = 0; row < samples->count; row++)
			tk_samples_set_value(samples, row, value, 0);
	}
	if (value && value != TK_NONE)
		tk_profile_warn(profile,
				"for the time that threads spent off the CPU, pass --value "
				"wait --state all");
	return value;
}

void tk_off_cpu_end(struct tk_off_cpu *off_cpu, struct tk_perfdata_tasks *tasks, int64_t end_ns)
{
	struct tk_profile *profile = tasks->profile;
	// Without switch records, a recording of some processes sees most switches out, and few in.
	if (!off_cpu->has_switch_records && !off_cpu->ends_at_next_sample &&
	    (!off_cpu->waits.count || off_cpu->without_end > off_cpu->waits.count / 10)) {
		if (off_cpu->without_end)
			tk_profile_warn(profile,
					"the file does not say how long threads waited; record "
					"with --switch-events too");
		off_cpu->waits.count = 0;
		return;
	}
	for (size_t i = 0; i < off_cpu->threads.count; i++) {
		struct tk_perfdata_thread *thread = tasks->threads.items[i];
		if (thread->end_ns == TK_NO_TIME &&
		    (off_cpu->has_switch_records || !off_cpu->ends_at_next_sample))
			end_wait(off_cpu, thread, end_ns);
	}
	if (off_cpu->without_end)
		tk_profile_warn(profile,
				"waits are left out for lack of the record of their end: %" PRIu64,
				off_cpu->without_end);
}

// The rules go by readable names, so they are given a copy of the stacks that has those.
void tk_off_cpu_find_android_idle(struct tk_off_cpu *off_cpu, const struct tk_profile *profile)
{
	TK_AUTO(profile) struct tk_profile *readable = tk_profile_create();
	TK_AUTO(copier) struct tk_copier copier = {.from = profile, .to = readable};
	tk_copy_begin(&copier);
	for (size_t i = 0; i < off_cpu->waits.count; i++)
		tk_copy_stack(&copier, off_cpu->waits.items[i].sample.stack);
	for (size_t row = 0; row < readable->frames.rows.count; row++) {
		struct tk_frame *frame = &readable->frames.rows.items[row];
		if (frame->func.i == TK_NONE)
			frame->func =
				tk_profile_unnamed_func(readable, frame->library, frame->address);
	}
	tk_profile_demangle(readable);

	struct tk_android_waits known = {0};
	for (size_t i = 0; i < off_cpu->waits.count; i++) {
		struct tk_sample *wait = &off_cpu->waits.items[i].sample;
		if (wait->state == TK_BLOCKED && wait->stack.i != TK_NONE)
			wait->state = tk_android_wait_state(&known, readable,
							    tk_copy_stack(&copier, wait->stack));
	}
	tk_android_waits_release(&known);
}

void tk_off_cpu_add_waits(const struct tk_off_cpu *off_cpu, struct tk_perfdata_tasks *tasks)
{
	struct tk_profile *profile = tasks->profile;
	if (!off_cpu->waits.count)
		return;
	bool has_time = profile->values.count && profile->values.items[0].ns_per_unit;
	add_to_profile(off_cpu, tasks, has_time ? 0 : add_wait_value(profile));
}
