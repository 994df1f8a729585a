// Writes the shapes that several answers share.
#include "report/api/shapes.h"

enum {
	NS_PER_MS = 1000000,
	STACK_FRAMES = 50,
};

void tk_api_put_index(struct tk_json *json, const char *key, uint32_t index)
{
	if (index == TK_NONE)
		tk_json_text(json, key, NULL);
	else
		tk_json_integer(json, key, index);
}

void tk_api_put_time(struct tk_json *json, const char *key, int64_t time_ns)
{
	if (time_ns == TK_NO_TIME) {
		tk_json_text(json, key, NULL);
		return;
	}
	if (time_ns < 0) {
		tk_json_ms(json, key, (double)time_ns);
		return;
	}
	tk_json_integer(json, key, time_ns / NS_PER_MS);
	int64_t rest = time_ns % NS_PER_MS;
	if (rest)
		tk_buffer_byte(json->out, '.');
	for (int64_t unit = NS_PER_MS / 10; rest; rest %= unit, unit /= 10)
		tk_buffer_byte(json->out, (uint8_t)('0' + rest / unit));
}

void tk_api_put_lifetime(struct tk_json *json, int64_t start_ns, int64_t end_ns)
{
	tk_api_put_time(json, "start_ms", start_ns);
	tk_api_put_time(json, "end_ms", end_ns);
}

void tk_api_put_state_times(struct tk_json *json, const char *key, const double ns[TK_STATE_COUNT])
{
	tk_json_object(json, key);
	for (int state = 0; state < TK_STATE_COUNT; state++)
		tk_json_ms(json, tk_state_names[state], ns[state]);
	tk_json_end_object(json);
}

static const double *left_out_ns(struct tk_view *view)
{
	TK_AUTO(buffer) struct tk_buffer key = {0};
	double *ns = tk_cache_get(&view->totals, &key);
	if (ns)
		return ns;
	ns = TK_NEW(double, TK_STATE_COUNT);
	tk_cache_put(&view->totals, &key, ns, free, 1);

	const struct tk_selection *selection = view->result->selection;
	const struct tk_profile *profile = selection->profile;
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		bool all_taken = selection->states == TK_ALL_STATES ||
				 (!profile->threads.items[i].samples.state &&
				  selection->states & 1U << TK_RUNNING);
		if (selection->threads[i] && !all_taken)
			tk_selection_add_states(selection, i, ns);
	}
	for (int state = 0; state < TK_STATE_COUNT; state++)
		ns[state] *=
			selection->states & 1U << state ? 0 : tk_result_ns_per_unit(view->result);
	return ns;
}

void tk_api_put_totals(struct tk_json *json, struct tk_view *view)
{
	const struct tk_profile *profile = view->file->profile;
	struct tk_value value = profile->values.items[view->result->selection->value];
	tk_json_number(json, "total", view->total);
	tk_json_text(json, "unit", tk_string(profile, value.unit));
	tk_json_ms(json, "ms_per_unit", value.ns_per_unit);
	tk_api_put_state_times(json, "left_out_ms", left_out_ns(view));
	if (view->diff)
		tk_json_number(json, "before_total", tk_diff_result(view->diff, TK_BEFORE)->total);
}

void tk_api_put_frame(struct tk_json *json, struct tk_function function, struct tk_shown shown)
{
	tk_json_integer(json, "func", shown.function);
	tk_json_text(json, "name", function.name);
	tk_json_text(json, "library", function.library_name);
	tk_json_integer(json, "category", shown.category);
	tk_json_bool(json, "inlined", shown.inlined);
}

// An amount is in the later file's unit, though the two were sampled at different rates.
static double size_of_change(const struct tk_view *view, const struct tk_change *change)
{
	if (!view->absolute)
		return change->percent;
	double before_ns = tk_result_ns_per_unit(tk_diff_result(view->diff, TK_BEFORE));
	double after_ns = tk_result_ns_per_unit(view->result);
	double rate = before_ns > 0 && after_ns > 0 ? before_ns / after_ns : 1;
	return change->cost[TK_AFTER] - rate * change->cost[TK_BEFORE];
}

void tk_api_put_cost(struct tk_json *json, const struct tk_view *view, const struct tk_item *item,
		     bool by_self)
{
	tk_json_number(json, "total", item->total);
	tk_json_number(json, "self", item->self);
	if (!view->diff)
		return;
	tk_json_object(json, "change");
	tk_json_number(json, "before_total", item->total_change.cost[TK_BEFORE]);
	tk_json_number(json, "before_self", item->self_change.cost[TK_BEFORE]);
	tk_json_number(json, "total", size_of_change(view, &item->total_change));
	tk_json_number(json, "self", size_of_change(view, &item->self_change));
	tk_json_bool(json, "significant",
		     by_self ? item->self_change.significant : item->total_change.significant);
	tk_json_end_object(json);
}

static struct tk_shown shown_of_stack(const struct tk_profile *profile, tk_stack_id stack)
{
	const struct tk_frame *frame = tk_stack_frame(profile, stack);
	return (struct tk_shown){frame->func.i, profile->stacks.category[stack.i],
				 frame->inline_depth > 0};
}

// Without a result, `row` is one of the profile's stacks.
static void put_stack(struct tk_json *json, const struct tk_profile *profile,
		      const struct tk_result *result, uint32_t row)
{
	tk_json_object(json, "stack");
	tk_json_array(json, "frames");
	uint32_t depth = 0;
	for (; row != TK_NONE;
	     row = result ? result->rows.parent[row] : profile->stacks.parent[row].i) {
		if (depth++ >= STACK_FRAMES)
			continue;
		struct tk_shown shown = result ? tk_shown_of_row(result, row)
					       : shown_of_stack(profile, (tk_stack_id){row});
		tk_json_object(json, NULL);
		tk_api_put_frame(json, tk_function(profile, shown.function), shown);
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
	tk_json_integer(json, "depth", depth);
	tk_json_end_object(json);
}

void tk_api_put_result_stack(struct tk_json *json, const struct tk_result *result, uint32_t row)
{
	put_stack(json, result->profile, result, row);
}

void tk_api_put_recorded_stack(struct tk_json *json, const struct tk_profile *profile,
			       tk_stack_id stack)
{
	put_stack(json, profile, NULL, stack.i);
}

uint32_t tk_api_frame_index(struct tk_map *frames, struct tk_shown shown)
{
	uint64_t key =
		(uint64_t)shown.function << 32 | (uint64_t)shown.inlined << 8 | shown.category;
	uint32_t *index = tk_map_slot(frames, key);
	if (*index == TK_NONE)
		*index = (uint32_t)frames->entries.count - 1;
	return *index;
}

void tk_api_put_frames(struct tk_json *json, const struct tk_view *view,
		       const struct tk_map *frames)
{
	tk_json_array(json, "frames");
	for (size_t i = 0; i < frames->entries.count; i++) {
		uint64_t key = frames->entries.items[i].key;
		struct tk_shown shown = {(uint32_t)(key >> 32), (uint8_t)key, key >> 8 & 1};
		tk_json_object(json, NULL);
		tk_api_put_frame(json, tk_view_function(view, shown.function), shown);
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
}

struct ranked_cost {
	struct tk_category_cost cost;
	int category;
};

static int compare_costs(const void *a, const void *b)
{
	const struct ranked_cost *x = a, *y = b;
	if (x->cost.total != y->cost.total)
		return x->cost.total < y->cost.total ? 1 : -1;
	return x->category - y->category;
}

void tk_api_put_categories(struct tk_json *json,
			   const struct tk_category_cost costs[TK_API_CATEGORIES])
{
	struct ranked_cost ranked[TK_API_CATEGORIES];
	size_t count = 0;
	for (int i = 0; i < TK_API_CATEGORIES; i++)
		if (costs[i].total != 0)
			ranked[count++] = (struct ranked_cost){costs[i], i};
	qsort(ranked, count, sizeof *ranked, compare_costs);

	tk_json_array(json, "categories");
	for (size_t i = 0; i < count; i++) {
		tk_json_object(json, NULL);
		tk_json_integer(json, "category", ranked[i].category);
		tk_json_number(json, "total", ranked[i].cost.total);
		tk_json_number(json, "self", ranked[i].cost.self);
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
}
