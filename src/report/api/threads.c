// The time of each track's threads, and the threads that a filter takes.
#include "analysis/memory/values.h"
#include "analysis/totals.h"
#include "report/api/shapes.h"

struct tokay_error *tk_api_track_totals(struct tk_api *api, const struct tk_request *request,
					struct tk_json *json)
{
	const struct tk_profile *profile = api->files[request->file].profile;
	const struct tk_result *result;
	TK_TRY(tk_api_stack_filter(api, request, &result));
	struct tk_query query = request->query;
	query.threads = NULL;
	query.critical_path = false;
	query.value = tk_unless_stream_value(profile, query.value);
	TK_AUTO(selection) struct tk_selection *selection = NULL;
	TK_TRY(tk_selection_create(profile, &query, &selection));

	// A thread is often in three tracks: its own, its pool's and its process's.
	TK_AUTO(free)
	struct tk_thread_totals *totals = TK_NEW(struct tk_thread_totals, profile->threads.count);
	TK_AUTO(free) bool *known = TK_NEW(bool, profile->threads.count);
	tk_json_object(json, NULL);
	tk_json_array(json, "state_ms");
	for (size_t track = 0; track < request->tracks.count; track++) {
		const tk_indexes *threads = &request->tracks.items[track];
		TK_TRY(tk_request_check_indexes(threads, profile->threads.count, "thread"));
		double ns[TK_STATE_COUNT] = {0};
		for (size_t i = 0; i < threads->count; i++) {
			uint32_t thread = threads->items[i];
			if (!known[thread])
				totals[thread] = tk_thread_totals(selection, result, thread);
			known[thread] = true;
			for (int state = 0; state < TK_STATE_COUNT; state++)
				ns[state] += totals[thread].ns[state];
		}
		tk_api_put_state_times(json, NULL, ns);
	}
	tk_json_end_array(json);
	tk_json_end_object(json);
	return NULL;
}

struct tokay_error *tk_api_match_threads(struct tk_api *api, const struct tk_request *request,
					 struct tk_json *json)
{
	tk_json_object(json, NULL);
	TK_AUTO(error)
	struct tokay_error *half_typed = tk_api_put_threads(
		json, "threads", api->files[request->file].profile, request->filter);
	if (half_typed) {
		tk_json_array(json, "threads");
		tk_json_end_array(json);
	}
	tk_json_end_object(json);
	return NULL;
}
