// Reports the first deadlock that the query's threads and times have a part in.
#include "analysis/findings/survey.h"
#include "analysis/waits/deadlocks.h"

// Above all the others, whose scores are at most 1.
static const double SCORE = 2;

// Its threads' blocked time from its start on, by object. The threads are NULL if none is selected.
static struct tk_query query_of(const struct tk_survey *survey, const struct tk_deadlock *deadlock)
{
	TK_AUTO(buffer) struct tk_buffer filter = {0};
	for (size_t i = 0; i < deadlock->steps.count; i++)
		if (survey->selection->threads[deadlock->steps.items[i].thread])
			tk_buffer_printf(&filter, "%sindex:%u", filter.size ? "," : "",
					 deadlock->steps.items[i].thread);
	struct tk_query query = tk_query_copy(&survey->query);
	free(query.threads);
	query.threads = filter.size ? tk_strdup(tk_buffer_string(&filter)) : NULL;
	query.states = 1U << TK_BLOCKED;
	query.by = TK_BY_WAIT;
	query.has_range = true;
	query.end_ns = TK_MIN(survey->selection->range.end_ns, TK_MAX_TIME_NS);
	query.start_ns =
		TK_MIN(TK_MAX(survey->selection->range.start_ns, deadlock->start_ns), query.end_ns);
	return query;
}

void tk_check_deadlocks(struct tk_survey *survey)
{
	TK_AUTO(deadlocks) tk_deadlocks deadlocks = tk_find_deadlocks(survey->profile);
	for (size_t i = 0; i < deadlocks.count; i++) {
		const struct tk_deadlock *deadlock = &deadlocks.items[i];
		TK_AUTO(query) struct tk_query query = query_of(survey, deadlock);
		TK_AUTO(result) struct tk_result *result = NULL;
		TK_AUTO(error)
		struct tokay_error *error =
			query.threads ? tk_analysis_run(survey->analysis, &query, &result) : NULL;
		if (!result || result->total <= 0)
			continue;
		struct tk_finding *finding =
			tk_add_finding(survey, TK_FINDING_DEADLOCK, "tree", SCORE);
		tk_query_release(&finding->query);
		finding->query = tk_query_copy(&query);
		finding->amount = finding->whole = result->total;
		finding->thread = deadlock->steps.items[0].thread;
		finding->count = (uint32_t)deadlock->steps.count;
		finding->span = (struct tk_span){
			deadlock->start_ns, survey->profile->threads.items[finding->thread].end_ns};
		finding->deadlock.index = (uint32_t)i;
		return;
	}
}
