// Turns the events and periods of perf's samples into a profile's values.
#include "formats/perf/events.h"

#include "base/buffer.h"
#include "formats/importer.h"

bool tk_perf_events_add(struct tk_perf_events *events, tk_string_id name, uint32_t thread,
			double period)
{
	uint32_t event = 0;
	while (event < events->count && events->known[event].name.i != name.i)
		event++;
	if (event == TK_PERF_MAX_EVENTS)
		return false;
	events->count += event == events->count;
	events->known[event].name = name;
	events->known[event].samples++;
	events->known[event].period_sum += period;
	TK_PUSH(events->samples, {period, thread, event});
	return true;
}

// Whether the event's period is in nanoseconds.
static bool is_clock(const char *event)
{
	return !strncmp(event, "cpu-clock", 9) || !strncmp(event, "task-clock", 10);
}

// Whether the event's samples stand for CPU time. Those of an unnamed event most likely do.
static bool tracks_time(const char *event)
{
	const char *cycles = strstr(event, "cycles");
	return !*event || is_clock(event) ||
	       (cycles &&
		(cycles == event || cycles[-1] == '/' || !strncmp(event, "cpu-cycles", 10)));
}

static int compare_gaps(const void *a, const void *b)
{
	const int64_t *x = a, *y = b;
	return (*x > *y) - (*x < *y);
}

// The median time between two of a thread's samples; 0 if there are no two.
static int64_t usual_gap_ns(const struct tk_perf_events *events, const struct tk_profile *profile,
			    uint32_t event)
{
	TK_AUTO(free) size_t *rows = TK_NEW(size_t, profile->threads.count);
	TK_AUTO(free) const int64_t **last = TK_NEW(const int64_t *, profile->threads.count);
	TK_AUTO(free) int64_t *gaps = TK_NEW(int64_t, events->known[event].samples);
	size_t count = 0;
	for (size_t i = 0; i < events->samples.count; i++) {
		uint32_t thread = events->samples.items[i].thread;
		const int64_t *time_ns =
			&profile->threads.items[thread].samples.start_ns[rows[thread]++];
		if (events->samples.items[i].event != event)
			continue;
		if (last[thread] && *time_ns > *last[thread])
			gaps[count++] = *time_ns - *last[thread];
		last[thread] = time_ns;
	}
	qsort(gaps, count, sizeof *gaps, compare_gaps);
	return count ? gaps[count / 2] : 0;
}

static double ns_per_sample(const struct tk_perf_events *events, const struct tk_profile *profile,
			    uint32_t event)
{
	const struct tk_perf_event *known = &events->known[event];
	const char *name = tk_string(profile, known->name);
	if (is_clock(name) && known->period_sum > 0)
		return known->period_sum / (double)known->samples;
	return tracks_time(name) ? (double)usual_gap_ns(events, profile, event) : 0;
}

static void add_column(const struct tk_perf_events *events, struct tk_profile *profile,
		       uint32_t event, uint32_t value, bool by_period)
{
	TK_AUTO(free) size_t *rows = TK_NEW(size_t, profile->threads.count);
	for (size_t i = 0; i < events->samples.count; i++) {
		const struct tk_perf_weight *sample = &events->samples.items[i];
		double amount = by_period ? sample->period : 1;
		tk_samples_set_value(&profile->threads.items[sample->thread].samples,
				     rows[sample->thread]++, value,
				     sample->event == event ? amount : 0);
	}
}

static void add_values(const struct tk_perf_events *events, struct tk_profile *profile,
		       uint32_t event, const char *samples_name, const char *period_name)
{
	uint32_t value = tk_profile_add_value(profile, samples_name, "samples",
					      ns_per_sample(events, profile, event));
	add_column(events, profile, event, value, false);
	if (events->known[event].period_sum <= 0)
		return;
	const char *name = tk_string(profile, events->known[event].name);
	const char *unit = is_clock(name) ? "nanoseconds" : *name ? name : "count";
	value = tk_profile_add_value(profile, period_name, unit, is_clock(name));
	add_column(events, profile, event, value, true);
}

// For "cycles:upp", the length of "cycles".
static size_t length_without_modifiers(const char *event)
{
	const char *colon = strrchr(event, ':');
	return colon && !colon[1 + strspn(colon + 1, "ukhpPGH")] ? (size_t)(colon - event)
								 : strlen(event);
}

static bool share_a_thread(const struct tk_perf_events *events, size_t threads, uint32_t a,
			   uint32_t b)
{
	TK_AUTO(free) uint32_t *seen = TK_NEW(uint32_t, threads);
	uint32_t both = 1U << a | 1U << b;
	for (size_t i = 0; i < events->samples.count; i++) {
		const struct tk_perf_weight *sample = &events->samples.items[i];
		if (((seen[sample->thread] |= 1U << sample->event) & both) == both)
			return true;
	}
	return false;
}

static void join(struct tk_perf_events *events, uint32_t kept, uint32_t gone)
{
	events->known[kept].samples += events->known[gone].samples;
	events->known[kept].period_sum += events->known[gone].period_sum;
	events->known[gone] = events->known[--events->count];
	for (size_t i = 0; i < events->samples.count; i++) {
		uint32_t *event = &events->samples.items[i].event;
		*event = *event == gone ? kept : *event == events->count ? gone : *event;
	}
}

// Recordings of different threads that were put in one file may have one event with different
// modifiers. Within a thread they are different events, which might count the same work twice.
static void join_variants(struct tk_perf_events *events, const struct tk_profile *profile)
{
	for (uint32_t kept = 0; kept < events->count; kept++) {
		const char *name = tk_string(profile, events->known[kept].name);
		size_t length = length_without_modifiers(name);
		for (uint32_t other = events->count - 1; other > kept; other--) {
			const char *variant = tk_string(profile, events->known[other].name);
			if (length == length_without_modifiers(variant) &&
			    !strncmp(name, variant, length) &&
			    !share_a_thread(events, profile->threads.count, kept, other))
				join(events, kept, other);
		}
	}
}

static uint32_t default_event(const struct tk_perf_events *events, const struct tk_profile *profile)
{
	for (uint32_t event = 0; event < events->count; event++)
		if (tracks_time(tk_string(profile, events->known[event].name)))
			return event;
	return 0;
}

void tk_perf_events_finish(struct tk_perf_events *events, struct tk_profile *profile)
{
	if (!events->count)
		return;
	join_variants(events, profile);
	uint32_t shown = default_event(events, profile);
	add_values(events, profile, shown, "samples", "period");
	profile->interval_ns = tk_import_ns(profile->values.items[0].ns_per_unit, 1);
	if (events->count == 1)
		return;

	TK_AUTO(buffer) struct tk_buffer others = {0};
	for (uint32_t event = 0; event < events->count; event++) {
		const char *name = tk_string(profile, events->known[event].name);
		TK_AUTO(free) char *period_name = tk_format("%s:period", name);
		add_values(events, profile, event, name, period_name);
		if (event != shown)
			tk_buffer_printf(&others, "%s%s", others.size ? ", " : "", name);
	}
	tk_profile_warn(profile, "the samples are those of %s; --value chooses another event: %s",
			tk_string(profile, events->known[shown].name), tk_buffer_string(&others));
}
