// Runs each check on a profile, and ranks what they find.
#include "analysis/findings/findings.h"

#include "analysis/findings/survey.h"
#include "analysis/own_code.h"
#include "analysis/query_parts.h"

const char *const tk_finding_names[TK_FINDING_KINDS] = {
	"hot_code", "wait", "jank", "memory", "starved_pool", "idle_pool", "ready", "deadlock",
};

// Under --during, the longest time that is selected of any one thread.
static double elapsed_ns(const struct tk_selection *selection)
{
	const struct tk_profile *profile = selection->profile;
	int64_t longest_ns = 0;
	for (size_t thread = 0; !profile->timeless && thread < profile->threads.count; thread++) {
		int64_t sum_ns = 0;
		for (size_t i = 0; i < selection->spans[thread].count; i++) {
			struct tk_span span = selection->spans[thread].items[i];
			sum_ns += TK_MAX(TK_MIN(span.end_ns, profile->duration_ns) -
						 TK_MAX(span.start_ns, INT64_C(0)),
					 INT64_C(0));
		}
		longest_ns = TK_MAX(longest_ns, sum_ns);
	}
	return (double)longest_ns;
}

static void add_up_times(struct tk_survey *survey)
{
	const struct tk_profile *profile = survey->profile;
	survey->threads = TK_NEW(struct tk_thread_totals, profile->threads.count);
	for (uint32_t i = 0; survey->ns_per_unit && i < profile->threads.count; i++) {
		survey->findings->has_waits |= profile->threads.items[i].samples.state != NULL;
		survey->threads[i] =
			tk_thread_totals(survey->selection, survey->findings->running, i);
		for (int state = 0; state < TK_STATE_COUNT; state++)
			survey->ns[state] += survey->threads[i].ns[state];
	}
}

static int compare_findings(const void *a, const void *b)
{
	const struct tk_finding *x = a, *y = b;
	if (x->score != y->score)
		return x->score > y->score ? -1 : 1;
	if (x->kind != y->kind)
		return x->kind < y->kind ? -1 : 1;
	return (x->function > y->function) - (x->function < y->function);
}

static void tk_auto_survey(struct tk_survey *survey)
{
	tk_query_release(&survey->query);
	free(survey->threads);
	free(survey->waits.items);
}

struct tokay_error *tk_findings_create(struct tk_analysis *analysis, const struct tk_query *query,
				       struct tk_findings **out)
{
	TK_AUTO(findings) struct tk_findings *findings = TK_NEW(struct tk_findings, 1);
	TK_AUTO(survey)
	struct tk_survey survey = {findings, analysis, .query = tk_selecting_query(query)};
	TK_TRY(tk_analysis_run(analysis, &survey.query, &findings->running));
	survey.profile = findings->profile = findings->running->profile;
	survey.selection = findings->running->selection;
	survey.rows = &findings->running->rows;
	findings->value = survey.selection->value;
	TK_AUTO(free) uint32_t *own_rows = tk_find_own_rows(survey.profile, survey.rows, NULL);
	survey.own_rows = own_rows;
	survey.ns_per_unit = tk_selection_ns_per_unit(survey.selection);
	survey.elapsed_ns = elapsed_ns(survey.selection);
	add_up_times(&survey);

	tk_check_hot_code(&survey);
	tk_check_memory(&survey);
	if (survey.ns_per_unit && survey.elapsed_ns) {
		tk_list_waits(&survey);
		tk_check_deadlocks(&survey);
		tk_check_waits(&survey);
		tk_check_jank(&survey);
		tk_check_pools(&survey);
		tk_check_ready(&survey);
	}
	if (findings->list.count)
		qsort(findings->list.items, findings->list.count, sizeof *findings->list.items,
		      compare_findings);
	*out = TK_TAKE(findings);
	return NULL;
}

void tk_findings_destroy(struct tk_findings *findings)
{
	if (!findings)
		return;
	for (size_t i = 0; i < findings->list.count; i++)
		tk_query_release(&findings->list.items[i].query);
	free(findings->list.items);
	tk_result_destroy(findings->running);
	free(findings);
}
