// Finds the process whose resident memory keeps growing, and who holds that memory.
#include <inttypes.h>

#include "analysis/findings/survey.h"
#include "analysis/memory/summary.h"

enum {
	// The first of these parts of a process's time is left out as its start-up. Memory must
	// grow in each of the others.
	PARTS = 4,
	LEAST_BYTES = 8 << 20,
};

static const double LEAST_GROWTH = 0.1;   // Of the size at the start.
static const double LEAST_PER_PART = 0.1; // Of the whole growth.
static const double LEAST_NS = 400e6;     // Eight readings.
// Short-lived processes, such as a build's compilers, grow until they end.
static const double LEAST_SHARE_OF_ELAPSED = 0.5;
// Allocations are named as the cause if they come to this much of the growth.
static const double LEAST_EXPLAINED = 0.25;

// The part of `span` in which the counter grows steadily; empty if it does not.
static struct tk_span steady_growth(const struct tk_counter *counter, struct tk_span span)
{
	// The last twentieth is left out too: a program may free its memory as it exits. Edges are
	// whole milliseconds, so that the finding's command is short.
	int64_t part_ns = (span.end_ns - span.start_ns) / 20 * 19 / PARTS / 1000000 * 1000000;
	int64_t start_ns = span.start_ns / 1000000 * 1000000 + part_ns;
	int64_t end_ns = start_ns + (PARTS - 1) * part_ns;
	double first = tk_counter_at(counter, start_ns),
	       growth = tk_counter_at(counter, end_ns) - first;
	bool steady = growth >= LEAST_BYTES && growth >= LEAST_GROWTH * first;
	for (int64_t at_ns = start_ns; steady && at_ns < end_ns; at_ns += part_ns)
		steady = tk_counter_at(counter, at_ns + part_ns) - tk_counter_at(counter, at_ns) >=
			 LEAST_PER_PART * growth;
	return steady ? (struct tk_span){start_ns, end_ns} : (struct tk_span){0};
}

static void find_holder(const struct tk_profile *profile, struct tk_finding *finding)
{
	TK_AUTO(query) struct tk_query query = tk_query_copy(&finding->query);
	query.value = tk_strdup("live");
	TK_AUTO(result) struct tk_result *live = NULL;
	TK_AUTO(error) struct tokay_error *error = tk_result_create(profile, &query, &live);
	if (error || live->total < LEAST_EXPLAINED * finding->amount)
		return;
	TK_AUTO(free) struct tk_allocation_site *largest = tk_find_sites(live, 1).largest.items;
	finding->function = largest->function;
	finding->callers = largest->callers;
	finding->memory.live = live->total;
	finding->memory.held = largest->estimate.amount;
	finding->report = "tree";
	finding->query.value = TK_TAKE(query.value);
}

static void report(struct tk_survey *survey, const struct tk_counter *counter, struct tk_span span)
{
	double first = tk_counter_at(counter, span.start_ns),
	       last = tk_counter_at(counter, span.end_ns);
	double score = 0.4 + 0.5 * TK_MIN((last - first) / last, 1.0);
	struct tk_finding *finding = tk_add_finding(survey, TK_FINDING_MEMORY, "counters", score);
	finding->amount = last - first;
	finding->whole = last;
	finding->process = counter->process;
	finding->span = span;
	tk_set_threads(finding, tk_format("pid:%" PRId64,
					  survey->profile->processes.items[counter->process].pid));
	finding->query.has_range = true;
	finding->query.start_ns = span.start_ns;
	finding->query.end_ns = span.end_ns;
	if (tk_profile_has_allocations(survey->profile))
		find_holder(survey->profile, finding);
}

void tk_check_memory(struct tk_survey *survey)
{
	const struct tk_profile *profile = survey->profile;
	TK_AUTO(free) bool *processes = tk_selected_processes(survey->selection);
	const struct tk_counter *worst = NULL;
	struct tk_span worst_span = {0};
	double most = 0;
	for (size_t i = 0; i < profile->counters.count; i++) {
		const struct tk_counter *counter = &profile->counters.items[i];
		struct tk_counter_stats stats;
		if (!tk_is_resident_counter(profile, counter) ||
		    !tk_counter_stats(survey->selection, processes, counter, &stats))
			continue;
		survey->findings->has_memory = true;
		double length_ns = (double)(stats.span.end_ns - stats.span.start_ns);
		if (length_ns < LEAST_NS || length_ns < LEAST_SHARE_OF_ELAPSED * survey->elapsed_ns)
			continue;
		struct tk_span span = steady_growth(counter, stats.span);
		double growth =
			tk_counter_at(counter, span.end_ns) - tk_counter_at(counter, span.start_ns);
		if (growth > most) {
			most = growth;
			worst = counter;
			worst_span = span;
		}
	}
	if (worst)
		report(survey, worst, worst_span);
}
