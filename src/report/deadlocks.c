// Describes each cycle of threads that wait for each other.
#include "report/deadlocks.h"

#include <inttypes.h>

#include "analysis/waits/deadlocks.h"
#include "analysis/waits/wait_stats.h"
#include "profile/wait_labels.h"
#include "report/figures.h"

enum {
	MOST_SHOWN = 5,
	MOST_STEPS_SHOWN = 20,
	MOST_STEPS_IN_SENTENCE = 4,
};

static void put_thread(struct tk_buffer *out, const struct tk_profile *profile, uint32_t index)
{
	const struct tk_thread *thread = &profile->threads.items[index];
	tk_buffer_printf(out, "%s (tid %" PRId64 ")", tk_string(profile, thread->name),
			 thread->tid);
}

static void put_step(struct tk_buffer *out, const struct tk_profile *profile,
		     const struct tk_deadlock *deadlock, size_t index)
{
	struct tk_deadlock_step step = deadlock->steps.items[index];
	uint32_t next = deadlock->steps.items[(index + 1) % deadlock->steps.count].thread;
	put_thread(out, profile, step.thread);
	tk_buffer_text(out, " waits");
	if (step.function != TK_NONE)
		tk_buffer_printf(out, " in %s", tk_function(profile, step.function).name);
	enum tk_wait_kind kind = profile->wait_objects.items[step.object].kind;
	if (kind == TK_WAIT_THREAD || kind == TK_WAIT_CHILD)
		tk_buffer_text(out, " for the end of ");
	else
		tk_buffer_printf(out, " for %s %s, held by ", tk_wait_kind_names[kind],
				 tk_wait_label(profile, step.object));
	if (next == step.thread)
		tk_buffer_text(out, "itself");
	else
		put_thread(out, profile, next);
}

void tk_describe_deadlock(struct tk_buffer *out, const struct tk_profile *profile, size_t index)
{
	TK_AUTO(deadlocks) tk_deadlocks deadlocks = tk_find_deadlocks(profile);
	const struct tk_deadlock *deadlock = &deadlocks.items[index];
	size_t count = deadlock->steps.count;
	for (size_t k = 0; k < count && k < MOST_STEPS_IN_SENTENCE; k++) {
		tk_buffer_text(out, k ? "; " : "");
		put_step(out, profile, deadlock, k);
	}
	if (count > MOST_STEPS_IN_SENTENCE)
		tk_buffer_printf(out, "; and so on, around %zu threads", count);
	tk_buffer_byte(out, '.');
}

void tk_put_deadlocks(const struct tk_report *report, const struct tk_profile *profile)
{
	TK_AUTO(deadlocks) tk_deadlocks deadlocks = tk_find_deadlocks(profile);
	for (size_t i = 0; i < deadlocks.count && i < MOST_SHOWN; i++) {
		const struct tk_deadlock *deadlock = &deadlocks.items[i];
		size_t count = deadlock->steps.count;
		tk_buffer_byte(report->out, '\n');
		tk_put_line(report->out, report->style, TK_RED,
			    "Deadlock of %zu thread%s, from %s to the end:", count,
			    tk_plural((double)count),
			    tk_time_figure((double)deadlock->start_ns).text);
		for (size_t k = 0; k < count && k < MOST_STEPS_SHOWN; k++) {
			TK_AUTO(buffer) struct tk_buffer line = {0};
			put_step(&line, profile, deadlock, k);
			tk_put_line(report->out, report->style, NULL, "  %s",
				    tk_buffer_string(&line));
		}
		if (count > MOST_STEPS_SHOWN)
			tk_put_line(report->out, report->style, TK_FAINT,
				    "  and %zu more; 'tokay info --json' lists them",
				    count - MOST_STEPS_SHOWN);
	}
	if (deadlocks.count > MOST_SHOWN)
		tk_put_line(report->out, report->style, TK_RED,
			    "There are %zu deadlocks in all; 'tokay info --json' lists them.",
			    deadlocks.count);
}

void tk_json_deadlocks(struct tk_json *json, const struct tk_profile *profile)
{
	TK_AUTO(deadlocks) tk_deadlocks deadlocks = tk_find_deadlocks(profile);
	tk_json_array(json, "deadlocks");
	for (size_t i = 0; i < deadlocks.count; i++) {
		tk_json_object(json, NULL);
		tk_json_ms(json, "start_ms", (double)deadlocks.items[i].start_ns);
		tk_json_array(json, "cycle");
		for (size_t k = 0; k < deadlocks.items[i].steps.count; k++) {
			struct tk_deadlock_step step = deadlocks.items[i].steps.items[k];
			const struct tk_thread *thread = &profile->threads.items[step.thread];
			tk_json_object(json, NULL);
			tk_json_text(json, "thread", tk_string(profile, thread->name));
			tk_json_integer(json, "tid", thread->tid);
			tk_json_text(json, "function",
				     step.function == TK_NONE
					     ? NULL
					     : tk_function(profile, step.function).name);
			tk_json_text(json, "kind", tk_wait_kind_of(profile, step.object));
			tk_json_text(json, "object", tk_wait_label(profile, step.object));
			tk_json_end_object(json);
		}
		tk_json_end_array(json);
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
}
