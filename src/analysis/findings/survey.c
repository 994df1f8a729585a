// Helpers for the checks that add findings.
#include "analysis/findings/survey.h"

#include "analysis/selector.h"

double tk_share_of_elapsed(const struct tk_survey *survey, double ns)
{
	return ns < survey->elapsed_ns && survey->ns_per_unit ? ns / survey->elapsed_ns : 1;
}

struct tk_finding *tk_add_finding(struct tk_survey *survey, enum tk_finding_kind kind,
				  const char *report, double score)
{
	TK_PUSH(survey->findings->list, {.kind = kind,
					 .score = score,
					 .report = report,
					 .query = tk_query_copy(&survey->query),
					 .function = TK_NONE,
					 .thread = TK_NONE,
					 .process = TK_NONE});
	return &survey->findings->list.items[survey->findings->list.count - 1];
}

void tk_add_transform(const struct tk_survey *survey, struct tk_finding *finding,
		      enum tk_transform_kind kind, uint32_t function)
{
	TK_AUTO(buffer) struct tk_buffer text = {0};
	tk_put_short_selector(&text, survey->profile, function);
	TK_PUSH(finding->query.transforms, {kind, tk_strdup(tk_buffer_string(&text))});
}

void tk_set_threads(struct tk_finding *finding, char *filter)
{
	free(finding->query.threads);
	finding->query.threads = filter;
}

void tk_add_callers(const struct tk_survey *survey, struct tk_finding *finding, tk_leaves leaves)
{
	finding->callers = tk_find_callers(survey->profile, survey->rows, survey->own_rows,
					   finding->function, leaves);
}
