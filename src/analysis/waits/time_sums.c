// Makes a running total of samples that may overlap, each spread evenly over its duration.
#include "analysis/waits/time_sums.h"

// Where a sample starts or ends.
struct edge {
	int64_t time_ns;
	double amount; // A point's time, or else the change of slope.
	int opens;     // 1 at a start, -1 at an end, and 0 for a point.
};

static int compare_edges(const void *a, const void *b)
{
	const struct edge *x = a, *y = b;
	return (x->time_ns > y->time_ns) - (x->time_ns < y->time_ns);
}

static double sum_before(const struct tk_time_step *step, int64_t time_ns)
{
	return step->before_ns + step->at_ns + step->slope * (double)(time_ns - step->time_ns);
}

struct tk_time_sums tk_time_sums_of(const struct tk_profile *profile, uint32_t thread,
				    uint32_t value, uint32_t states)
{
	const struct tk_samples *samples = &profile->threads.items[thread].samples;
	TK_ARRAY(struct edge) edges = {0};
	bool ordered = true;
	for (size_t row = 0; samples->state && row < samples->count; row++) {
		if (!(states >> samples->state[row] & 1))
			continue;
		struct tk_sample sample = tk_sample_at(samples, row);
		double ns = tk_sample_value(samples, row, value) *
			    profile->values.items[value].ns_per_unit;
		ordered &= !edges.count || edges.items[edges.count - 1].time_ns <= sample.start_ns;
		if (!sample.duration_ns) {
			TK_PUSH(edges, {sample.start_ns, ns});
			continue;
		}
		double slope = ns / (double)sample.duration_ns;
		TK_PUSH(edges, {sample.start_ns, slope, 1});
		TK_PUSH(edges, {sample.start_ns + sample.duration_ns, -slope, -1});
	}
	if (!ordered)
		qsort(edges.items, edges.count, sizeof *edges.items, compare_edges);

	struct tk_time_sums sums = {0};
	struct tk_time_step step = {edges.count ? edges.items[0].time_ns : 0};
	int64_t open = 0;
	for (size_t i = 0; i < edges.count; i++) {
		struct edge edge = edges.items[i];
		if (edge.time_ns > step.time_ns) {
			TK_PUSH(sums.steps, step);
			step = (struct tk_time_step){edge.time_ns, sum_before(&step, edge.time_ns),
						     .slope = step.slope};
		}
		open += edge.opens;
		// With no sample open, the slope is 0 whatever rounding has left.
		if (edge.opens)
			step.slope = open ? step.slope + edge.amount : 0;
		else
			step.at_ns += edge.amount;
	}
	if (edges.count)
		TK_PUSH(sums.steps, step);
	free(edges.items);
	return sums;
}

static double time_before(const struct tk_time_sums *sums, size_t *near, int64_t time_ns)
{
	const struct tk_time_step *steps = sums->steps.items;
	size_t after = TK_LOWER_BOUND_NEAR(i, *near, sums->steps.count, steps[i].time_ns < time_ns);
	return after ? sum_before(&steps[after - 1], time_ns) : 0;
}

double tk_time_within(struct tk_time_sums *sums, struct tk_span span)
{
	if (span.end_ns <= span.start_ns || !sums->steps.count)
		return 0;
	return time_before(sums, &sums->near_end, span.end_ns) -
	       time_before(sums, &sums->near_start, span.start_ns);
}
