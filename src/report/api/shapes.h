// Writes the shapes that several answers share. Those that take no key add fields to an open
// object.
#pragma once

#include "analysis/totals.h"
#include "report/api/view.h"

// The number, or null for TK_NONE.
void tk_api_put_index(struct tk_json *json, const char *key, uint32_t index);
// Exact, and much quicker than a double. TK_NO_TIME is null.
void tk_api_put_time(struct tk_json *json, const char *key, int64_t time_ns);
// To nine significant digits, which is much quicker to write than a whole double.
void tk_api_put_rounded(struct tk_json *json, const char *key, double value);
void tk_api_put_lifetime(struct tk_json *json, int64_t start_ns, int64_t end_ns);
void tk_api_put_state_times(struct tk_json *json, const char *key, const double ns[TK_STATE_COUNT]);

// The threads that a --threads filter takes, or null if `filter` is NULL. It writes nothing if it
// fails.
TK_MUST_USE struct tokay_error *tk_api_put_threads(struct tk_json *json, const char *key,
						   const struct tk_profile *profile, char *filter);
// A query's options as pairs, with the range in milliseconds and the states as a list.
void tk_api_put_query(struct tk_json *json, const char *key, struct tk_query query);

// "unit" and "ms_per_unit".
void tk_api_put_unit(struct tk_json *json, const struct tk_selection *selection);
void tk_api_put_totals(struct tk_json *json, struct tk_view *view);
void tk_api_put_frame(struct tk_json *json, struct tk_function function, struct tk_shown shown);
// In a difference, "significant" is about the self cost if `by_self`, as for a function, and
// otherwise about the total.
void tk_api_put_cost(struct tk_json *json, const struct tk_view *view, const struct tk_item *item,
		     bool by_self);

// Those with a cost, heaviest first.
void tk_api_put_categories(struct tk_json *json,
			   const struct tk_category_cost costs[TK_MOST_CATEGORIES]);

// The stack that ends at a row of the result, or at one of the profile's stacks.
void tk_api_put_result_stack(struct tk_json *json, const struct tk_result *result, uint32_t row);
void tk_api_put_recorded_stack(struct tk_json *json, const struct tk_profile *profile,
			       tk_stack_id stack);

// A chart's boxes refer to frames by index. The first of these gives a frame its index, and the
// second writes the list as "frames".
uint32_t tk_api_frame_index(struct tk_map *frames, struct tk_shown shown);
void tk_api_put_frames(struct tk_json *json, const struct tk_view *view,
		       const struct tk_map *frames);
