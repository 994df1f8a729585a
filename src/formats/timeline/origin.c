// Moves times from a file's own clock to the profile's.
#include "formats/timeline/origin.h"

// A marker may be this much before the first sample, or as much as the samples span.
#define LEAST_LEAD_NS 10000000000

struct span {
	int64_t first_ns;
	int64_t last_ns;
};

static void include(struct span *span, int64_t time_ns)
{
	span->first_ns = TK_MIN(span->first_ns, time_ns);
	span->last_ns = TK_MAX(span->last_ns, time_ns);
}

static bool in_range(struct span span)
{
	return span.first_ns >= -TK_MAX_TIME_NS && span.last_ns <= TK_MAX_TIME_NS;
}

static struct span span_of_samples(const struct tk_profile *profile)
{
	struct span span = {INT64_MAX, INT64_MIN};
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_samples *samples = &profile->threads.items[i].samples;
		for (size_t row = 0; row < samples->count; row++)
			include(&span, samples->start_ns[row]);
	}
	return span;
}

static void include_other_events(const struct tk_profile *profile, int64_t from_ns,
				 struct span *span)
{
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_thread *thread = &profile->threads.items[i];
		for (size_t row = 0; row < thread->markers.count; row++)
			if (thread->markers.items[row].start_ns >= from_ns)
				include(span, thread->markers.items[row].start_ns);
	}
	for (size_t i = 0; i < profile->counters.count; i++) {
		const struct tk_counter *counter = &profile->counters.items[i];
		for (size_t row = 0; row < counter->points.count; row++)
			if (counter->points.items[row].time_ns >= from_ns)
				include(span, counter->points.items[row].time_ns);
	}
}

void tk_shift_samples(struct tk_samples *samples, int64_t by_ns)
{
	for (size_t row = 0; by_ns && row < samples->count; row++)
		samples->start_ns[row] += by_ns;
}

// A thread or process that began before the profile is shown from the profile's start.
static void move_lifetime(int64_t *start_ns, int64_t *end_ns, int64_t origin_ns)
{
	*start_ns = *start_ns ? TK_MAX(*start_ns - origin_ns, (int64_t)0) : 0;
	if (*end_ns != TK_NO_TIME)
		*end_ns = TK_MAX(*end_ns - origin_ns, *start_ns);
}

static void move_thread(struct tk_thread *thread, int64_t origin_ns)
{
	tk_shift_samples(&thread->samples, -origin_ns);
	move_lifetime(&thread->start_ns, &thread->end_ns, origin_ns);
	for (size_t row = 0; row < thread->markers.count; row++) {
		struct tk_marker *marker = &thread->markers.items[row];
		marker->start_ns -= origin_ns;
		if (marker->end_ns != TK_NO_TIME)
			marker->end_ns -= origin_ns;
	}
	for (size_t row = 0; row < thread->waits.count; row++) {
		struct tk_wait *wait = &thread->waits.items[row];
		wait->start_ns -= origin_ns;
		if (wait->end_ns != TK_NO_TIME)
			wait->end_ns -= origin_ns;
	}
}

struct tokay_error *tk_find_origin(const struct tk_profile *profile, int64_t *origin_ns)
{
	return tk_find_origin_from(profile, TK_NO_TIME, origin_ns);
}

struct tokay_error *tk_find_origin_from(const struct tk_profile *profile, int64_t other_ns,
					int64_t *origin_ns)
{
	struct span span = span_of_samples(profile);
	if (other_ns != TK_NO_TIME)
		include(&span, other_ns);
	if (!in_range(span))
		return tk_error("a sample's time is missing or out of range");
	int64_t from_ns = INT64_MIN;
	if (span.first_ns <= span.last_ns)
		from_ns = span.first_ns - TK_MAX(span.last_ns - span.first_ns, LEAST_LEAD_NS);
	include_other_events(profile, from_ns, &span);
	if (!in_range(span))
		return tk_error("a marker's or a counter's time is missing or out of range");
	*origin_ns = span.first_ns <= span.last_ns ? span.first_ns : 0;
	return NULL;
}

void tk_move_times(struct tk_profile *profile, int64_t origin_ns)
{
	if (profile->start_unix_ns)
		profile->start_unix_ns += origin_ns;
	for (size_t i = 0; i < profile->threads.count; i++)
		move_thread(&profile->threads.items[i], origin_ns);
	for (size_t i = 0; i < profile->processes.count; i++) {
		struct tk_process *process = &profile->processes.items[i];
		move_lifetime(&process->start_ns, &process->end_ns, origin_ns);
	}
	for (size_t i = 0; i < profile->counters.count; i++)
		for (size_t row = 0; row < profile->counters.items[i].points.count; row++)
			profile->counters.items[i].points.items[row].time_ns -= origin_ns;
}

struct tokay_error *tk_move_to_origin(struct tk_profile *profile)
{
	int64_t origin_ns = 0;
	TK_TRY(tk_find_origin(profile, &origin_ns));
	tk_move_times(profile, origin_ns);
	return NULL;
}
