// Gathers the CPU profiles of a Chrome trace from their events.
#include "formats/chrome/cpu_profiles.h"

#include "base/hash.h"

void tk_trace_cpu_release(struct tk_trace_cpu *cpu)
{
	tk_v8_data_release(&cpu->v8);
	free(cpu->events.items);
}

bool tk_trace_cpu_take(struct tk_trace_cpu *cpu, struct tk_trace_tracks *tracks,
		       const struct tk_trace_event *event, const char *name)
{
	double start_us = cpu->v8.start_us;
	// A program may well call a span of its own "Profile".
	bool is_whole = !strcmp(name, "CpuProfile") && event->cpu.to.nodes > event->cpu.from.nodes;
	bool is_head = !strcmp(name, "Profile") && (event->phase == 'P' || !isnan(start_us));
	if (!is_whole && !is_head && strcmp(name, "ProfileChunk") != 0)
		return false;
	uint32_t row = (uint32_t)cpu->events.count;
	double time_us = isnan(event->time_us) ? 0 : event->time_us;
	struct tk_trace_cpu_event taken = {
		.profile = is_whole ? row
				    : tk_hash_add(tk_hash_u64(event->pid.key + 1), event->id.key),
		.begins = is_whole || is_head,
		.time_us = time_us,
		.start_us = isnan(start_us) ? time_us : start_us,
		.end_us = cpu->v8.end_us,
		.row = row,
		.thread = tk_trace_thread_of(tracks, event),
		.part = event->cpu,
	};
	TK_PUSH(cpu->events, taken);
	return true;
}

static int compare_events(const void *a, const void *b)
{
	const struct tk_trace_cpu_event *x = a, *y = b;
	if (x->profile != y->profile)
		return x->profile < y->profile ? -1 : 1;
	if (x->begins != y->begins)
		return x->begins ? -1 : 1;
	if (x->time_us != y->time_us)
		return x->time_us < y->time_us ? -1 : 1;
	return (x->row > y->row) - (x->row < y->row);
}

// Where the events of the profile that starts at `first` end.
static size_t end_of_profile(const struct tk_trace_cpu *cpu, size_t first)
{
	size_t end = first;
	while (end < cpu->events.count &&
	       cpu->events.items[end].profile == cpu->events.items[first].profile)
		end++;
	return end;
}

void tk_trace_cpu_claim_threads(struct tk_trace_cpu *cpu, struct tk_trace_tracks *tracks,
				struct tk_profile *profile)
{
	if (cpu->events.count)
		qsort(cpu->events.items, cpu->events.count, sizeof *cpu->events.items,
		      compare_events);
	for (size_t first = 0; first < cpu->events.count; first = end_of_profile(cpu, first)) {
		tk_trace_mark_sampled(tracks, cpu->events.items[first].thread);
		if (!cpu->events.items[first].begins)
			tk_profile_warn(profile,
					"a CPU profile lacks its first event, so its thread "
					"and its start are those of its first chunk");
	}
}

// Newer versions of V8 put an "endTime" in a profile's last event.
static int64_t end_of_samples(const struct tk_trace_cpu *cpu, size_t first, size_t end)
{
	while (end > first && isnan(cpu->events.items[end - 1].end_us))
		end--;
	int64_t end_ns =
		tk_import_ns(end > first ? cpu->events.items[end - 1].end_us : NAN, TK_NS_PER_US);
	return end_ns <= TK_MAX_TIME_NS ? end_ns : TK_NO_TIME;
}

struct tokay_error *tk_trace_cpu_build(struct tk_trace_cpu *cpu,
				       const struct tk_trace_tracks *tracks,
				       struct tk_chrome_intervals *intervals,
				       struct tk_profile *profile)
{
	TK_AUTO(free) struct tk_v8_part *parts = TK_NEW(struct tk_v8_part, cpu->events.count);
	for (size_t i = 0; i < cpu->events.count; i++)
		parts[i] = cpu->events.items[i].part;
	for (size_t first = 0, end; first < cpu->events.count; first = end) {
		const struct tk_trace_cpu_event *head = &cpu->events.items[first];
		struct tk_thread *thread =
			&profile->threads.items[tracks->threads.items[head->thread].index];
		end = end_of_profile(cpu, first);
		struct tk_samples run = {0};
		struct tokay_error *error = tk_v8_build(&cpu->v8, parts + first, end - first,
							head->start_us, profile, &run);
		tk_chrome_add_run(intervals, &run, tk_import_ns(head->start_us, TK_NS_PER_US),
				  end_of_samples(cpu, first, end), &thread->samples);
		TK_TRY(error);
	}
	return NULL;
}
