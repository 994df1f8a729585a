// Finds the longest jank, and the function of the program's own that took most of it.
#include "analysis/findings/survey.h"

static const double GLARING_NS = 200e6;

struct janks {
	struct tk_span longest;
	uint32_t thread;
	uint32_t count;
	double total_ns;
};

static void add_janks(struct janks *janks, const struct tk_survey *survey, uint32_t index)
{
	const struct tk_thread *thread = &survey->profile->threads.items[index];
	const tk_spans *spans = &survey->selection->spans[index];
	size_t span = 0;
	for (size_t i = 0; i < thread->markers.count; i++) {
		const struct tk_marker *marker = &thread->markers.items[i];
		if (marker->kind != TK_MARKER_JANK || marker->end_ns == TK_NO_TIME)
			continue;
		while (span < spans->count && spans->items[span].end_ns <= marker->start_ns)
			span++;
		if (span == spans->count || !tk_span_has_marker(spans->items[span], marker))
			continue;
		int64_t length_ns = marker->end_ns - marker->start_ns;
		janks->count++;
		janks->total_ns += (double)length_ns;
		if (length_ns > janks->longest.end_ns - janks->longest.start_ns) {
			janks->longest = (struct tk_span){marker->start_ns, marker->end_ns};
			janks->thread = index;
		}
	}
}

static void find_culprit(const struct tk_survey *survey, struct tk_finding *finding)
{
	// The jank is taken whole, as `tokay markers` takes it, even if it crosses the range's
	// edge.
	TK_AUTO(free) tk_spans *spans = TK_NEW(tk_spans, survey->profile->threads.count);
	spans[finding->thread] = (tk_spans){&finding->span, 1, 1};
	struct tk_selection selection = *survey->selection;
	selection.spans = spans;
	selection.states = TK_ALL_STATES;

	struct cost {
		double total;
		double of_state[TK_STATE_COUNT];
	};
	TK_AUTO(free) struct cost *costs = TK_NEW(struct cost, survey->profile->funcs.rows.count);
	tk_leaves leaves = {0};
	struct tk_pieces pieces = tk_selection_pieces(&selection, finding->thread);
	for (struct tk_piece piece; tk_pieces_next(&pieces, &piece);) {
		uint32_t stack = piece.sample.stack.i;
		uint32_t function = stack == TK_NONE ? TK_NONE : tk_own_function(survey, stack);
		if (function == TK_NONE)
			continue;
		TK_PUSH(leaves, {stack, {stack}, piece.weight});
		costs[function].of_state[piece.sample.state] += piece.weight;
		costs[function].total += piece.weight;
		if (finding->function == TK_NONE ||
		    costs[function].total > costs[finding->function].total)
			finding->function = function;
	}
	tk_add_callers(survey, finding, leaves);
	if (finding->function == TK_NONE)
		return;
	const struct cost *cost = &costs[finding->function];
	finding->jank.culprit = cost->total;
	for (enum tk_state state = TK_RUNNING; state <= TK_IDLE; state++)
		if (cost->of_state[state] > cost->of_state[finding->jank.state])
			finding->jank.state = state;
}

void tk_check_jank(struct tk_survey *survey)
{
	struct janks janks = {.thread = TK_NONE};
	for (uint32_t i = 0; i < survey->profile->threads.count; i++)
		add_janks(&janks, survey, i);
	if (janks.thread == TK_NONE)
		return;
	// A long jank is noticed however long the rest of the run is.
	double longest_ns = (double)(janks.longest.end_ns - janks.longest.start_ns);
	double score = (TK_MIN(longest_ns / GLARING_NS, 1.0) +
			tk_share_of_elapsed(survey, janks.total_ns)) /
		       2;
	struct tk_finding *finding = tk_add_finding(survey, TK_FINDING_JANK, "tree", score);
	finding->amount = longest_ns / survey->ns_per_unit;
	finding->whole = janks.total_ns / survey->ns_per_unit;
	finding->thread = janks.thread;
	finding->count = janks.count;
	finding->span = janks.longest;
	find_culprit(survey, finding);

	struct tk_query *query = &finding->query;
	while (query->transforms.count)
		free(query->transforms.items[--query->transforms.count].argument);
	tk_set_threads(finding, tk_format("index:%u", janks.thread));
	query->states = TK_ALL_STATES;
	query->has_range = true;
	query->start_ns = janks.longest.start_ns;
	query->end_ns = janks.longest.end_ns;
}
