// Gives each of a process's counters a row, and adds its points.
#include "record/model/counters.h"

#include "profile/segments.h"

static void add_point(struct tk_profile *profile, struct tk_recorded_counter *counter,
		      int64_t time_ns, double value)
{
	counter->last = (struct tk_counter_point){time_ns, value};
	TK_PUSH(profile->counters.items[counter->row].points, counter->last);
}

void tk_counters_add(struct tk_recording *recording, struct tk_recorded_process *process,
		     const struct tk_counter_reading *reading, int64_t time_ns)
{
	if (reading->is_polled && reading->value == reading->before)
		return;
	struct tk_profile *profile = recording->profile;
	uint32_t *at = tk_map_slot(&process->counter_at, reading->id);
	if (*at == TK_NONE) {
		*at = (uint32_t)process->counters.count;
		TK_PUSH(process->counters, {(uint32_t)profile->counters.count, reading->is_polled,
					    .last.time_ns = -1});
		TK_PUSH(profile->counters, {.process = process->row,
					    .name = tk_intern(profile, reading->name),
					    .unit = tk_intern(profile, reading->unit),
					    .cumulative = reading->cumulative});
	}
	struct tk_recorded_counter *counter = &process->counters.items[*at];
	if (reading->is_polled && reading->before >= 0 &&
	    counter->last.time_ns < reading->before_ns)
		add_point(profile, counter, reading->before_ns, reading->before);
	add_point(profile, counter, time_ns, reading->value);
}

void tk_counters_remap(struct tk_recorded_process *process, const struct tk_copier *copier)
{
	for (size_t i = 0; i < process->counters.count; i++) {
		struct tk_recorded_counter *counter = &process->counters.items[i];
		counter->row = tk_remap_counter(copier, counter->row);
		// Each segment gets a point of its own, in case those before it are dropped.
		if (counter->is_polled && !copier->to->counters.items[counter->row].points.count)
			add_point(copier->to, counter, copier->to->segment_start_ns,
				  counter->last.value);
	}
}
