// Sweeps over the starts and ends of spans.
#include "analysis/waits/span_sums.h"

enum {
	LEAST_TO_MERGE = 4096,
};

struct edge {
	int64_t time_ns;
	size_t span;
};

// A sum that is exactly 0 again once all its terms are taken out.
struct sum {
	double value;
	int64_t terms;
};

static double change(struct sum *sum, double term, int sign)
{
	sum->terms += term != 0 ? sign : 0;
	return sum->value = sum->terms ? TK_MAX(sum->value + sign * term, 0.0) : 0;
}

static int compare_edges(const void *a, const void *b)
{
	const struct edge *x = a, *y = b;
	if (x->time_ns != y->time_ns)
		return x->time_ns < y->time_ns ? -1 : 1;
	return (x->span > y->span) - (x->span < y->span);
}

static bool are_equal(struct tk_path_factors a, struct tk_path_factors b)
{
	return a.own == b.own && a.borrowed == b.borrowed && a.ready == b.ready &&
	       a.asleep == b.asleep;
}

// Extends the last span instead, if this one just continues it.
static void append(struct tk_span_sums *sums, struct tk_span span, struct tk_path_factors factors)
{
	if (span.end_ns <= span.start_ns || are_equal(factors, (struct tk_path_factors){0}))
		return;
	struct tk_factored_span *spans = sums->spans.items;
	size_t last = sums->spans.count - 1;
	if (sums->spans.count && spans[last].span.end_ns == span.start_ns &&
	    are_equal(spans[last].factors, factors))
		spans[last].span.end_ns = span.end_ns;
	else
		TK_PUSH(sums->spans, {span, factors});
}

void tk_span_sums_merge(struct tk_span_sums *sums)
{
	size_t count = sums->spans.count, apart = 1;
	while (apart < count &&
	       sums->spans.items[apart - 1].span.end_ns <= sums->spans.items[apart].span.start_ns)
		apart++;
	sums->merged_count = count;
	if (apart >= count)
		return;

	TK_AUTO(free) struct tk_factored_span *old = sums->spans.items;
	TK_AUTO(free) struct edge *edges = TK_NEW(struct edge, 2 * count);
	for (size_t i = 0; i < count; i++) {
		edges[2 * i] = (struct edge){old[i].span.start_ns, i};
		edges[2 * i + 1] = (struct edge){old[i].span.end_ns, i};
	}
	qsort(edges, 2 * count, sizeof *edges, compare_edges);
	*sums = (struct tk_span_sums){0};
	struct sum own = {0}, borrowed = {0}, ready = {0}, asleep = {0};
	for (size_t i = 0; i + 1 < 2 * count; i++) {
		const struct tk_factored_span *span = &old[edges[i].span];
		int sign = edges[i].time_ns == span->span.start_ns ? 1 : -1;
		append(sums, (struct tk_span){edges[i].time_ns, edges[i + 1].time_ns},
		       (struct tk_path_factors){change(&own, span->factors.own, sign),
						change(&borrowed, span->factors.borrowed, sign),
						change(&ready, span->factors.ready, sign),
						change(&asleep, span->factors.asleep, sign)});
	}
	sums->merged_count = sums->spans.count;
}

void tk_span_sums_add(struct tk_span_sums *sums, struct tk_span span,
		      struct tk_path_factors factors)
{
	append(sums, span, factors);
	if (sums->spans.count > 4 * sums->merged_count + LEAST_TO_MERGE)
		tk_span_sums_merge(sums);
}
