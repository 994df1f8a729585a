// A counter's value in each column of a track.
#include "analysis/timeline/counters.h"

#include "analysis/selection.h"

static const double NS_PER_SECOND = 1e9;

// The first point that is later than `time_ns`.
static size_t first_after(const struct tk_counter *counter, int64_t time_ns)
{
	size_t low = 0, high = counter->points.count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (counter->points.items[middle].time_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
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

double *tk_counter_columns(const struct tk_profile *profile, uint32_t counter, struct tk_axis axis)
{
	const struct tk_counter *row = &profile->counters.items[counter];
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
