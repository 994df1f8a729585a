// Notes how the factors change at each start and end of a span, and then sweeps over those edges.
#include "analysis/waits/span_sums.h"

static void add_edge(struct tk_span_sums *sums, int64_t time_ns, const double *factors, int sign)
{
	uint32_t *row = tk_map_slot(&sums->rows, (uint64_t)time_ns);
	if (*row >= sums->edges.count) {
		*row = (uint32_t)sums->edges.count;
		TK_PUSH(sums->edges, {time_ns});
	}
	struct tk_span_edge *edge = &sums->edges.items[*row];
	for (int i = 0; i < TK_PATH_FACTORS; i++) {
		edge->changes[i] += sign * factors[i];
		edge->terms[i] += factors[i] != 0 ? sign : 0;
	}
}

void tk_span_sums_add(struct tk_span_sums *sums, struct tk_span span,
		      const double factors[TK_PATH_FACTORS])
{
	if (span.end_ns <= span.start_ns)
		return;
	add_edge(sums, span.start_ns, factors, 1);
	add_edge(sums, span.end_ns, factors, -1);
}

static int compare_edges(const void *a, const void *b)
{
	const struct tk_span_edge *x = a, *y = b;
	return (x->time_ns > y->time_ns) - (x->time_ns < y->time_ns);
}

tk_factored_spans tk_span_sums_take(struct tk_span_sums *sums)
{
	const struct tk_span_edge *edges = sums->edges.items;
	if (sums->edges.count)
		qsort(sums->edges.items, sums->edges.count, sizeof *edges, compare_edges);
	tk_factored_spans spans = {0};
	struct tk_factored_span open = {0};
	int64_t terms[TK_PATH_FACTORS] = {0};
	for (size_t at = 0; at + 1 < sums->edges.count; at++) {
		bool any = false;
		for (int i = 0; i < TK_PATH_FACTORS; i++) {
			terms[i] += edges[at].terms[i];
			// With no term left, the sum is 0 whatever rounding has left of it.
			open.factors[i] =
				terms[i] ? TK_MAX(open.factors[i] + edges[at].changes[i], 0.0) : 0;
			any |= terms[i] != 0;
		}
		open.span = (struct tk_span){edges[at].time_ns, edges[at + 1].time_ns};
		if (any)
			TK_PUSH(spans, open);
	}
	tk_map_release(&sums->rows);
	TK_CLEAR(sums->edges);
	return spans;
}
