// A counter's value in each column of a track.
#include "analysis/timeline/counters.h"

#include "analysis/selection.h"
#include "base/search.h"

static const double NS_PER_SECOND = 1e9;
// The most, for each thread, by which a reading of a CPU clock is taken to be out of date.
static const double MOST_LAG_NS = 50e6;

// The first point that is later than `time_ns`.
static size_t first_after(const struct tk_counter *counter, int64_t time_ns)
{
	return TK_LOWER_BOUND(i, counter->points.count,
			      counter->points.items[i].time_ns <= time_ns);
}

// The time must not be before the first point.
static double interpolate(const struct tk_counter *counter, int64_t time_ns)
{
	size_t next = first_after(counter, time_ns);
	struct tk_counter_point from = counter->points.items[next - 1];
	if (next == counter->points.count)
		return from.value;
	struct tk_counter_point to = counter->points.items[next];
	double part = (double)(time_ns - from.time_ns) / (double)(to.time_ns - from.time_ns);
	return from.value + part * (to.value - from.value);
}

static double mean_rate(const struct tk_counter *counter, struct tk_span span)
{
	const struct tk_counter_point *points = counter->points.items;
	int64_t start_ns = TK_MAX(span.start_ns, points[0].time_ns);
	int64_t end_ns = TK_MIN(span.end_ns, points[counter->points.count - 1].time_ns);
	if (start_ns >= end_ns)
		return NAN;
	double change = interpolate(counter, end_ns) - interpolate(counter, start_ns);
	return change * NS_PER_SECOND / (double)(end_ns - start_ns);
}

static double highest_level(const struct tk_counter *counter, struct tk_span span, int64_t last_ns)
{
	const struct tk_counter_point *points = counter->points.items;
	size_t next = first_after(counter, span.start_ns);
	if (next == counter->points.count &&
	    span.start_ns > TK_MAX(last_ns, points[next - 1].time_ns))
		return NAN;
	double level = next ? points[next - 1].value : NAN;
	for (; next < counter->points.count && points[next].time_ns < span.end_ns; next++)
		level = fmax(level, points[next].value);
	return level;
}

static int compare_times(const void *a, const void *b)
{
	int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
	return (x > y) - (x < y);
}

// The kernel adds a running thread's time to its process's CPU clock only at each tick, so a
// reading can be some milliseconds short, and the next then shows more CPU time than the threads
// can have used. This moves such an excess back to the earlier readings, and keeps the total.
//
// Returns the corrected points, to be freed. NULL if an excess is too large for that, as when the
// process has threads that were not recorded.
static struct tk_counter_point *without_lag(const struct tk_profile *profile,
					    const struct tk_counter *counter)
{
	TK_AUTO(free) int64_t *starts_ns = TK_NEW(int64_t, profile->threads.count);
	TK_AUTO(free) int64_t *ends_ns = TK_NEW(int64_t, profile->threads.count);
	size_t count = 0;
	for (size_t i = 0; i < profile->threads.count; i++) {
		if (profile->threads.items[i].process != counter->process)
			continue;
		starts_ns[count] = profile->threads.items[i].start_ns;
		ends_ns[count++] = profile->threads.items[i].end_ns;
	}
	qsort(starts_ns, count, sizeof *starts_ns, compare_times);
	qsort(ends_ns, count, sizeof *ends_ns, compare_times);

	TK_AUTO(free)
	struct tk_counter_point *points = TK_NEW(struct tk_counter_point, counter->points.count);
	memcpy(points, counter->points.items, counter->points.count * sizeof *points);
	size_t started = count, ended = count;
	for (size_t i = counter->points.count - 1; i; i--) {
		struct tk_counter_point *from = &points[i - 1], to = points[i];
		while (started && starts_ns[started - 1] >= to.time_ns)
			started--;
		while (ended && ends_ns[ended - 1] > from->time_ns)
			ended--;
		double threads = fmax((double)started - (double)ended, 1);
		double least = to.value - threads * (double)(to.time_ns - from->time_ns);
		if (least - from->value > threads * MOST_LAG_NS)
			return NULL;
		from->value = fmax(from->value, least);
	}
	return TK_TAKE(points);
}

static bool is_cpu_clock(const struct tk_profile *profile, const struct tk_counter *counter)
{
	return counter->cumulative && counter->points.count &&
	       !strcmp(tk_string(profile, counter->unit), "nanoseconds") &&
	       !strcmp(tk_string(profile, counter->name), "CPU time");
}

double *tk_counter_columns(const struct tk_profile *profile, const struct tk_counter *counter,
			   struct tk_axis axis)
{
	struct tk_counter copy = *counter;
	TK_AUTO(free)
	struct tk_counter_point *corrected =
		is_cpu_clock(profile, &copy) ? without_lag(profile, &copy) : NULL;
	if (corrected)
		copy.points.items = corrected;
	const struct tk_counter *row = &copy;
	int64_t last_ns = profile->processes.items[row->process].end_ns;
	double *values = TK_NEW(double, axis.width);
	for (uint32_t column = 0; column < axis.width; column++) {
		struct tk_span span = {tk_axis_time_ns(axis, column),
				       tk_axis_time_ns(axis, column + 1)};
		span.end_ns = TK_MAX(span.end_ns, span.start_ns + 1);
		values[column] = !row->points.count ? NAN
				 : row->cumulative  ? mean_rate(row, span)
						    : highest_level(row, span, last_ns);
	}
	return values;
}
