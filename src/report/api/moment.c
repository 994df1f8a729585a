// The stack that some threads were on at one time, and its node.
#include "analysis/waits/wait_pieces.h"
#include "report/api/shapes.h"
#include "report/api/waits.h"

// The path that a sample has in the view's tree, even if the query's threads, states or range leave
// the sample out.
static uint32_t path_of_sample(struct tk_view *view, uint32_t row, uint32_t group)
{
	struct tk_paths *paths = &view->api->paths;
	const struct tk_rows *rows = &view->result->rows;
	uint32_t path = TK_PATH_TOP;
	if (view->inverted)
		for (; row != TK_NONE; row = rows->parent[row])
			path = tk_paths_child(paths, path, rows->function[row]);
	if (group != TK_NONE)
		path = tk_paths_child(paths, path, group);
	TK_AUTO(map) struct tk_map known = {0};
	return tk_paths_of_row(paths, &known, rows, path, row);
}

struct tokay_error *tk_api_moment(struct tk_api *api, const struct tk_request *request,
				  struct tk_json *json)
{
	const struct tk_api_file *file = &api->files[request->file];
	TK_TRY(tk_request_check_indexes(&request->threads, file->profile->threads.count, "thread"));
	struct tk_view *view;
	TK_TRY(tk_view_open(api, request, &view));
	struct tk_moment moment;
	if (!tk_timeline_moment(file->timeline, request->threads.items, request->threads.count,
				request->time_ns, request->within_ns, &moment)) {
		tk_json_text(json, NULL, NULL);
		return NULL;
	}

	struct tk_sample sample =
		tk_sample_at(&file->profile->threads.items[moment.thread].samples, moment.row);
	uint32_t row = tk_result_row(view->result, sample.stack);
	int64_t time_ns =
		TK_MAX(moment.span.start_ns, TK_MIN(request->time_ns, moment.span.end_ns - 1));
	uint32_t group = tk_result_root(view->result, moment.thread, sample.state, row, time_ns);
	tk_json_object(json, NULL);
	tk_api_put_lifetime(json, moment.span.start_ns, moment.span.end_ns);
	tk_json_integer(json, "thread", moment.thread);
	tk_json_text(json, "state", tk_state_names[sample.state]);
	if (row == TK_NONE)
		tk_api_put_recorded_stack(json, file->profile, sample.stack);
	else
		tk_api_put_result_stack(json, view->result, row);
	tk_api_put_wait(
		json, "wait", file->profile, moment.thread,
		tk_wait_at(&file->profile->threads.items[moment.thread], sample.state, time_ns));
	tk_api_put_index(json, "node", row == TK_NONE ? TK_NONE : path_of_sample(view, row, group));
	tk_json_end_object(json);
	return NULL;
}
