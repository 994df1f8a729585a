// Writes the shapes that several answers share.
#include "report/api/shapes.h"

#include "analysis/empty.h"
#include "analysis/memory/sites.h"
#include "analysis/sampling.h"
#include "base/text.h"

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

void tk_api_put_rounded(struct tk_json *json, const char *key, double value)
{
	static const double LEAST_NINE_DIGITS = 1e8;
	int exponent = 0;
	for (; fabs(value) < LEAST_NINE_DIGITS && value != (double)(int64_t)value; exponent++)
		value *= 10;
	if (!(fabs(value) < 0x1p53)) {
		tk_json_number(json, key, value);
		return;
	}
	tk_json_integer(json, key, (int64_t)(value + copysign(0.5, value)));
	if (!exponent)
		return;
	tk_buffer_text(json->out, "e-");
	tk_put_integer(json->out, exponent);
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

static void put_option(void *context, const char *name, const char *value)
{
	struct tk_json *json = context;
	tk_json_array(json, NULL);
	tk_json_text(json, NULL, name);
	tk_json_text(json, NULL, value ? value : "");
	tk_json_end_array(json);
}

void tk_api_put_query(struct tk_json *json, const char *key, struct tk_query query)
{
	TK_AUTO(buffer) struct tk_buffer range = {0};
	TK_AUTO(buffer) struct tk_buffer states = {0};
	tk_json_array(json, key);
	if (query.has_range) {
		if (query.start_ns != -TK_MAX_TIME_NS)
			tk_api_put_time(&(struct tk_json){&range}, NULL, query.start_ns);
		tk_buffer_byte(&range, ':');
		if (query.end_ns != TK_MAX_TIME_NS)
			tk_api_put_time(&(struct tk_json){&range}, NULL, query.end_ns);
		put_option(json, "range", tk_buffer_string(&range));
	}
	for (int state = 0; state < TK_STATE_COUNT; state++)
		if (query.states & 1U << state)
			tk_buffer_printf(&states, "%s%s", states.size ? "," : "",
					 tk_state_names[state]);
	if (states.size)
		put_option(json, "state", tk_buffer_string(&states));
	query.has_range = false;
	query.states = 0;
	tk_query_visit(&query, put_option, json);
	tk_json_end_array(json);
}

struct tokay_error *tk_api_put_threads(struct tk_json *json, const char *key,
				       const struct tk_profile *profile, char *filter)
{
	if (!filter) {
		tk_json_text(json, key, NULL);
		return NULL;
	}
	TK_AUTO(selection) struct tk_selection *selection = NULL;
	TK_TRY(tk_selection_create(profile, &(struct tk_query){.threads = filter}, &selection));
	tk_json_array(json, key);
	for (size_t i = 0; i < profile->threads.count; i++)
		if (selection->threads[i])
			tk_json_integer(json, NULL, (int64_t)i);
	tk_json_end_array(json);
	return NULL;
}

void tk_api_put_unit(struct tk_json *json, const struct tk_selection *selection)
{
	const struct tk_profile *profile = selection->profile;
	tk_json_text(json, "unit",
		     tk_string(profile, profile->values.items[selection->value].unit));
	tk_json_ms(json, "ms_per_unit", tk_selection_ns_per_unit(selection));
}

// These are sent with every page of rows, so they are cached.
struct side_totals {
	double left_out_ns[TK_STATE_COUNT];
	uint64_t samples;
	double error;
	char *why_empty;
};

static void destroy_totals(void *totals)
{
	free(((struct side_totals *)totals)->why_empty);
	free(totals);
}

static const struct side_totals *totals_of(struct tk_view *view, enum tk_side side,
					   const struct tk_result *result)
{
	TK_AUTO(buffer) struct tk_buffer key = {0};
	tk_put_integer(&key, side);
	struct side_totals *totals = tk_cache_get(view->totals, &key);
	if (totals)
		return totals;
	totals = TK_NEW(struct side_totals, 1);
	tk_cache_put(view->totals, &key, totals, destroy_totals, TK_SIDES);
	if (!view->diff)
		totals->why_empty = tk_explain_empty(view->query, result);
	totals->samples = tk_count_samples(result);
	totals->error = tk_estimate_error(tk_result_estimate(result));
	tk_result_left_out(result, totals->left_out_ns);
	for (int state = 0; state < TK_STATE_COUNT; state++)
		totals->left_out_ns[state] *= tk_selection_ns_per_unit(result->selection);
	return totals;
}

void tk_api_put_totals(struct tk_json *json, struct tk_view *view)
{
	const struct tk_result *result = view->whole_result;
	const struct side_totals *totals = totals_of(view, TK_AFTER, result);
	tk_json_number(json, "total", result->total);
	tk_json_number(json, "percent_base", result->percent_base);
	tk_json_number(json, "samples", (double)totals->samples);
	if (totals->error)
		tk_json_number(json, "error_margin", totals->error);
	tk_api_put_unit(json, result->selection);
	tk_api_put_state_times(json, "left_out_ms", totals->left_out_ns);
	tk_json_text(json, "why_empty", totals->why_empty);
	if (!view->diff)
		return;
	result = tk_diff_result(view->diff, TK_BEFORE);
	totals = totals_of(view, TK_BEFORE, result);
	tk_json_number(json, "before_total", result->total);
	tk_json_number(json, "before_samples", (double)totals->samples);
	tk_json_ms(json, "before_ms_per_unit", tk_selection_ns_per_unit(result->selection));
	tk_api_put_state_times(json, "before_left_out_ms", totals->left_out_ns);
}

void tk_api_put_frame(struct tk_json *json, struct tk_function function, struct tk_shown shown)
{
	tk_json_integer(json, "func", shown.function);
	tk_json_text(json, "name", function.name);
	tk_json_text(json, "library", function.library_name);
	tk_json_integer(json, "category", shown.category);
	tk_json_bool(json, "inlined", shown.inlined);
}

// In percentage points or, if the view compares amounts, in the later file's unit. The two files
// may have been sampled at different rates.
static double size_of_change(const struct tk_view *view, const struct tk_change *change)
{
	if (!view->absolute)
		return change->percent;
	const double *scale = tk_diff_comparison(view->diff)->scale;
	double rate = scale[TK_BEFORE] / scale[TK_AFTER];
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
			   const struct tk_category_cost costs[TK_MOST_CATEGORIES])
{
	struct ranked_cost ranked[TK_MOST_CATEGORIES];
	size_t count = 0;
	for (int i = 0; i < TK_MOST_CATEGORIES; i++)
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
