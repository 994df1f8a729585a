// A function with the tree of its callers and the tree of its callees.
#include "analysis/butterfly.h"

#include "analysis/run.h"

static struct tokay_error *weigh_function(struct tk_analysis *analysis,
					  const struct tk_query *query, const char *selector,
					  struct tk_butterfly *out)
{
	TK_AUTO(result) struct tk_result *result = NULL;
	TK_TRY(tk_analysis_run(analysis, query, &result));
	TK_AUTO(free) bool *selected = NULL;
	TK_TRY(tk_result_select(result, selector, &selected));
	out->whole = result->total;
	for (size_t i = 0; i < result->leaf_count; i++)
		if (selected[result->rows.function[result->leaves[i].row]])
			out->self += result->leaves[i].weight;
	out->whole_result = TK_TAKE(result);
	return NULL;
}

struct tokay_error *tk_butterfly_create(struct tk_analysis *analysis, const struct tk_query *query,
					const char *selector, struct tk_butterfly **out)
{
	TK_AUTO(butterfly) struct tk_butterfly *butterfly = TK_NEW(struct tk_butterfly, 1);
	TK_TRY(weigh_function(analysis, query, selector, butterfly));

	TK_AUTO(free) char *name = tk_strdup(selector);
	struct tk_transform focus = {TK_FOCUS_CALLERS, name};
	struct tk_run_options options = {.last = &focus};
	TK_TRY(tk_analysis_run_with(analysis, query, options, &butterfly->callers_result));
	// A group stands above the outermost caller, so it has no place among the callees.
	struct tk_query ungrouped = *query;
	ungrouped.by = TK_BY_NOTHING;
	focus.kind = TK_FOCUS;
	TK_TRY(tk_analysis_run_with(analysis, &ungrouped, options, &butterfly->callees_result));

	butterfly->total = butterfly->callees_result->total;
	butterfly->callers = tk_tree_create(butterfly->callers_result, true);
	butterfly->callees = tk_tree_create(butterfly->callees_result, false);
	*out = TK_TAKE(butterfly);
	return NULL;
}

void tk_butterfly_destroy(struct tk_butterfly *butterfly)
{
	if (!butterfly)
		return;
	tk_tree_destroy(butterfly->callers);
	tk_tree_destroy(butterfly->callees);
	tk_result_destroy(butterfly->whole_result);
	tk_result_destroy(butterfly->callers_result);
	tk_result_destroy(butterfly->callees_result);
	free(butterfly);
}
