// How a counter changed over a span of time.
#include "analysis/counter_stats.h"

#include <math.h>

#include "base/search.h"

static size_t first_after(const struct tk_counter *counter, int64_t time_ns)
{
	return TK_LOWER_BOUND(i, counter->points.count,
			      counter->points.items[i].time_ns <= time_ns);
}

double tk_counter_at(const struct tk_counter *counter, int64_t time_ns)
{
	size_t next = first_after(counter, time_ns);
	return counter->points.items[next ? next - 1 : 0].value;
}

bool *tk_selected_processes(const struct tk_selection *selection)
{
	const struct tk_profile *profile = selection->profile;
	bool *processes = TK_NEW(bool, profile->processes.count);
	for (size_t i = 0; i < profile->threads.count; i++)
		processes[profile->threads.items[i].process] |= selection->threads[i];
	return processes;
}

bool tk_counter_stats(const struct tk_selection *selection, const bool *processes,
		      const struct tk_counter *counter, struct tk_counter_stats *out)
{
	if (!counter->points.count || !processes[counter->process])
		return false;
	const struct tk_counter_point *points = counter->points.items;
	// A reading holds until the next, or until the process ends.
	int64_t last_ns = TK_MAX(points[counter->points.count - 1].time_ns,
				 selection->profile->processes.items[counter->process].end_ns);
	struct tk_span span = {TK_MAX(selection->range.start_ns, points[0].time_ns),
			       TK_MIN(selection->range.end_ns, last_ns)};
	if (span.end_ns < span.start_ns)
		return false;
	double first = tk_counter_at(counter, span.start_ns), peak = first;
	for (size_t i = first_after(counter, span.start_ns);
	     i < counter->points.count && points[i].time_ns <= span.end_ns; i++)
		peak = fmax(peak, points[i].value);
	*out = (struct tk_counter_stats){span, first, tk_counter_at(counter, span.end_ns), peak};
	return true;
}
