// Which samples the tracks highlight.
#include "report/api/highlights.h"

#include "analysis/memory/values.h"

// A critical path crosses all tracks already, and depends on the threads and the range.
static struct tk_query for_all_tracks(struct tk_query query)
{
	if (query.critical_path)
		return query;
	query.threads = NULL;
	query.has_range = false;
	return query;
}

struct tokay_error *tk_highlight_plan_make(struct tk_api *api, const struct tk_request *request,
					   struct tk_highlight_plan *out)
{
	const struct tk_query *query = &request->query;
	out->request = request;
	out->matches = (query->search && *query->search) || query->transforms.count ||
		       query->critical_path;
	out->by_spans = query->critical_path;
	out->selects = request->node != TK_NONE || request->func != TK_NONE;
	if (!out->matches && !out->selects)
		return NULL;
	if (request->func != TK_NONE)
		TK_TRY(tk_api_check_function(api, request));
	for (size_t i = 0; i < query->transforms.count; i++)
		out->by_spans |= query->transforms.items[i].kind == TK_DURING ||
				 query->transforms.items[i].kind == TK_OUTSIDE;
	TK_TRY(tk_view_open(api, request, &out->view));

	struct tk_query highlighted = for_all_tracks(*query);
	highlighted.invert = request->node != TK_NONE && out->view->inverted;
	bool known = tk_paths_have(&api->paths, request->node);
	tk_buffer_printf(&out->key, "%u %d %u %u %d ", request->file, request->wing, request->func,
			 request->node, known);
	tk_query_put_url(&out->key, &highlighted);
	return NULL;
}

void tk_highlight_plan_release(struct tk_highlight_plan *plan)
{
	tk_buffer_release(&plan->key);
}

static void destroy_highlights(void *value)
{
	struct tk_highlights *highlights = value;
	tk_selection_destroy(highlights->selection);
	free(highlights->class_of_stack);
	free(highlights);
}

static struct tk_members selected_members(const struct tk_highlight_plan *plan)
{
	const struct tk_view *view = plan->view;
	const struct tk_request *request = plan->request;
	if (request->node != TK_PATH_TOP && tk_paths_have(&view->api->paths, request->node))
		return tk_members_of_path(view->result, &view->api->paths, request->node,
					  view->inverted);
	if (request->node == TK_NONE && request->func != TK_NONE)
		return tk_members_of_function(view->result, request->func);
	return (struct tk_members){NULL, TK_NONE};
}

static void classify(struct tk_highlights *highlights, const struct tk_result *kept,
		     const struct tk_result *shown, const bool *selected)
{
	const struct tk_stack_table *stacks = &kept->profile->stacks;
	uint32_t categories = TK_MIN((uint32_t)kept->profile->categories.count,
				     UINT8_MAX / (uint32_t)TK_HIGHLIGHT_KINDS);
	uint8_t *restrict classes = TK_NEW(uint8_t, stacks->count);
	for (tk_stack_id stack = {0}; stack.i < stacks->count; stack.i++) {
		uint32_t row = selected ? tk_result_row(shown, stack) : TK_NONE;
		uint32_t kind =
			(tk_result_row(kept, stack) != TK_NONE) + (row != TK_NONE && selected[row]);
		uint32_t category = stacks->category[stack.i];
		classes[stack.i] =
			(uint8_t)(kind * categories + (category < categories ? category : 0));
	}
	highlights->class_of_stack = classes;
	highlights->categories = categories;
}

struct tokay_error *tk_highlights_find(struct tk_highlight_plan *plan,
				       const struct tk_highlights **out)
{
	struct tk_api *api = plan->view->api;
	*out = tk_cache_get(&api->highlights, &plan->key);
	if (*out)
		return NULL;
	// A tree of callers or callees has only the samples with its function, but the tracks
	// highlight all that the query keeps.
	struct tk_view *whole = plan->view;
	if (plan->request->wing)
		TK_TRY(tk_view_open_plain(api, plan->request, &whole));
	struct tk_query query = for_all_tracks(plan->request->query);
	query.value = tk_unless_stream_value(whole->file->profile, query.value);
	TK_AUTO(free) struct tk_highlights *highlights = TK_NEW(struct tk_highlights, 1);
	TK_TRY(tk_selection_create(whole->file->profile, &query, &highlights->selection));

	TK_AUTO(members) struct tk_members selected = selected_members(plan);
	highlights->group = selected.group;
	classify(highlights, whole->result, plan->view->result, selected.rows);
	*out = highlights;
	tk_cache_put(&api->highlights, &plan->key, TK_TAKE(highlights), destroy_highlights, 1);
	return NULL;
}
