// The marker chart, the marker table, the statistics by name, and one marker in full.
#include "report/markers.h"
#include "analysis/query_parts.h"
#include "analysis/timeline/flows.h"
#include "analysis/timeline/marker_chart.h"
#include "analysis/timeline/marks.h"
#include "base/text.h"
#include "report/api/shapes.h"
#include "report/heading.h"

enum {
	KEPT = 2,
	MOST_FLOW_STEPS = 200,
	// A narrower box has no room for a word.
	TEXT_COLUMNS = 20,
	MOST_BOX_TEXT_BYTES = 400,
};

static void put_key(struct tk_buffer *key, const struct tk_request *request, uint32_t order)
{
	TK_AUTO(query) struct tk_query query = tk_selecting_query(&request->query);
	query.critical_path = request->query.critical_path;
	tk_query_put_url(key, &query);
	tk_buffer_printf(key, " %u %u ", request->file, order);
	if (request->name)
		tk_put_json_string(key, request->name);
	tk_buffer_printf(key, " %s", request->search ? request->search : "");
}

static struct tokay_error *select_markers(const struct tk_api_file *file,
					  const struct tk_request *request,
					  enum tk_marker_order order, tk_marker_list *out)
{
	TK_AUTO(query) struct tk_query query = tk_selecting_query(&request->query);
	query.critical_path = request->query.critical_path;
	TK_AUTO(selection) struct tk_selection *selection = NULL;
	TK_TRY(tk_selection_create(file->profile, &query, &selection));
	*out = tk_markers_select(file->markers, selection, request->search, order);
	if (request->name)
		tk_markers_keep_named(file->profile, out, request->name);
	return NULL;
}

static struct tokay_error *find_marker(const struct tk_api_file *file, uint32_t number,
				       struct tk_marker_ref *out)
{
	if (!tk_marker_find(file->markers, number, out))
		return tk_error_usage("there is no marker %u", number);
	return NULL;
}

static const struct tk_field *field_of(const struct tk_profile *profile, struct tk_marker_ref ref,
				       uint32_t i)
{
	const struct tk_thread *thread = &profile->threads.items[ref.thread];
	return &thread->fields.items[tk_marker_at(profile, ref)->first_field + i];
}

static void put_step(struct tk_json *json, const struct tk_api_file *file, struct tk_marker_ref ref)
{
	const struct tk_marker *marker = tk_marker_at(file->profile, ref);
	tk_json_integer(json, "marker", tk_marker_number(file->markers, ref));
	tk_json_text(json, "name", tk_string(file->profile, marker->name));
	tk_json_integer(json, "thread", ref.thread);
	tk_api_put_lifetime(json, marker->start_ns, marker->end_ns);
}

static void put_marker(struct tk_json *json, const struct tk_api_file *file,
		       struct tk_marker_ref ref)
{
	const struct tk_marker *marker = tk_marker_at(file->profile, ref);
	put_step(json, file, ref);
	tk_json_integer(json, "category", marker->category);
	tk_json_bool(json, "jank", marker->kind == TK_MARKER_JANK);
	tk_json_text(json, "text", tk_string(file->profile, marker->text));
}

// With a chart, each step says which row it is in.
static void put_flows(struct tk_json *json, const struct tk_api_file *file,
		      struct tk_marker_ref ref, const struct tk_marker_chart *chart)
{
	for (uint32_t i = 0; i < tk_marker_at(file->profile, ref)->field_count; i++) {
		const struct tk_field *field = field_of(file->profile, ref, i);
		if (!tk_field_is_flow(field))
			continue;
		tk_marker_list steps =
			tk_flow_steps(file->profile, ref, field->integer, MOST_FLOW_STEPS);
		tk_json_array(json, NULL);
		for (size_t step = 0; step < steps.count; step++) {
			tk_json_object(json, NULL);
			put_step(json, file, steps.items[step]);
			if (chart)
				tk_api_put_index(json, "row",
						 tk_marker_chart_row(chart, file->profile,
								     steps.items[step]));
			tk_json_end_object(json);
		}
		tk_json_end_array(json);
		free(steps.items);
	}
}

struct tokay_error *tk_api_marker(struct tk_api *api, const struct tk_request *request,
				  struct tk_json *json)
{
	const struct tk_api_file *file = &api->files[request->file];
	struct tk_marker_ref ref;
	TK_TRY(find_marker(file, request->marker, &ref));
	const struct tk_marker *marker = tk_marker_at(file->profile, ref);

	tk_json_object(json, NULL);
	put_marker(json, file, ref);
	tk_json_array(json, "fields");
	for (uint32_t i = 0; i < marker->field_count; i++)
		tk_json_field(json, file->profile, field_of(file->profile, ref, i));
	tk_json_end_array(json);
	if (marker->stack.i == TK_NONE)
		tk_json_text(json, "stack", NULL);
	else
		tk_api_put_recorded_stack(json, file->profile, marker->stack);
	tk_json_array(json, "flows");
	put_flows(json, file, ref, NULL);
	tk_json_end_array(json);
	tk_json_end_object(json);
	return NULL;
}

static void destroy_list(void *list)
{
	free(((tk_marker_list *)list)->items);
	free(list);
}

static struct tokay_error *find_list(struct tk_api *api, const struct tk_request *request,
				     tk_marker_list **out)
{
	static const char *const orders[] = {"start", "duration", "name", NULL};
	uint32_t order;
	TK_TRY(tk_error_within(tk_request_choice(request->sort, orders, &order), "sort"));
	TK_AUTO(buffer) struct tk_buffer key = {0};
	put_key(&key, request, order);
	*out = tk_cache_get(&api->marker_lists, &key);
	if (*out)
		return NULL;
	TK_AUTO(free) tk_marker_list *list = TK_NEW(tk_marker_list, 1);
	TK_TRY(select_markers(&api->files[request->file], request, order, list));
	*out = TK_TAKE(list);
	tk_cache_put(&api->marker_lists, &key, *out, destroy_list, KEPT);
	return NULL;
}

static uint32_t row_of_marker(const struct tk_api_file *file, const tk_marker_list *list,
			      uint32_t number)
{
	for (uint32_t i = 0; number != TK_NONE && i < list->count; i++)
		if (tk_marker_number(file->markers, list->items[i]) == number)
			return i;
	return TK_NONE;
}

struct tokay_error *tk_api_marker_table(struct tk_api *api, const struct tk_request *request,
					struct tk_json *json)
{
	const struct tk_api_file *file = &api->files[request->file];
	tk_marker_list *list;
	TK_TRY(find_list(api, request, &list));
	tk_json_object(json, NULL);
	tk_json_integer(json, "row_count", (int64_t)list->count);
	tk_json_array(json, "rows");
	for (size_t i = request->first; i < tk_request_page_end(request, list->count); i++) {
		tk_json_object(json, NULL);
		put_marker(json, file, list->items[i]);
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
	tk_api_put_index(json, "found", row_of_marker(file, list, request->find));
	tk_json_end_object(json);
	return NULL;
}

static void destroy_chart(void *chart)
{
	tk_marker_chart_destroy(chart);
}

static struct tokay_error *find_chart(struct tk_api *api, const struct tk_request *request,
				      struct tk_marker_chart **out)
{
	const struct tk_api_file *file = &api->files[request->file];
	TK_AUTO(buffer) struct tk_buffer key = {0};
	put_key(&key, request, TK_MARKERS_BY_NAME);
	*out = tk_cache_get(&api->marker_charts, &key);
	if (*out)
		return NULL;
	tk_marker_list list;
	TK_TRY(select_markers(file, request, TK_MARKERS_BY_NAME, &list));
	*out = tk_marker_chart_create(file->profile, list);
	tk_cache_put(&api->marker_charts, &key, *out, destroy_chart, KEPT);
	return NULL;
}

static bool has_flow(const struct tk_profile *profile, struct tk_marker_ref ref)
{
	for (uint32_t i = 0; i < tk_marker_at(profile, ref)->field_count; i++)
		if (tk_field_is_flow(field_of(profile, ref, i)))
			return true;
	return false;
}

static void put_box(struct tk_json *json, const struct tk_api_file *file, struct tk_axis axis,
		    const struct tk_mark *mark)
{
	const struct tk_marker *marker = tk_marker_at(file->profile, mark->longest);
	bool instant = mark->count == 1 && marker->end_ns == TK_NO_TIME;
	bool wide = (double)mark->longest_ns >= TEXT_COLUMNS * tk_axis_column_ns(axis);
	TK_AUTO(free)
	char *text = tk_format("%.*s", wide ? MOST_BOX_TEXT_BYTES : 0,
			       tk_string(file->profile, marker->text));
	tk_json_object(json, NULL);
	tk_api_put_lifetime(json, mark->span.start_ns, instant ? TK_NO_TIME : mark->span.end_ns);
	tk_json_integer(json, "marker", tk_marker_number(file->markers, mark->longest));
	tk_json_integer(json, "count", mark->count);
	tk_json_text(json, "text", text);
	tk_json_bool(json, "has_flow", has_flow(file->profile, mark->longest));
	tk_json_end_object(json);
}

static void put_chart_row(struct tk_json *json, const struct tk_api_file *file,
			  const struct tk_marker_chart *chart, const struct tk_marker_row *row,
			  struct tk_axis axis)
{
	static const char *const kinds[] = {"category", "name", "more"};
	TK_AUTO(marks) struct tk_marks marks = tk_marks_on(axis);
	for (size_t i = row->first; i < row->first + row->count; i++) {
		const struct tk_marker *marker =
			tk_marker_at(file->profile, chart->markers.items[i]);
		if (marker->start_ns > axis.end_ns)
			break;
		tk_marks_add(&marks, marker, chart->markers.items[i]);
	}
	tk_json_object(json, NULL);
	tk_json_text(json, "kind", kinds[row->kind]);
	tk_json_text(json, "name", tk_string(file->profile, row->name));
	tk_json_integer(json, "category", row->category);
	tk_json_bool(json, "jank",
		     row->count &&
			     tk_marker_at(file->profile, chart->markers.items[row->first])->kind ==
				     TK_MARKER_JANK);
	tk_json_array(json, "boxes");
	for (uint32_t cell = 0; cell < marks.count; cell++)
		if (marks.cells[cell].count)
			put_box(json, file, axis, &marks.cells[cell]);
	tk_json_end_array(json);
	tk_json_end_object(json);
}

struct tokay_error *tk_api_marker_chart(struct tk_api *api, const struct tk_request *request,
					struct tk_json *json)
{
	const struct tk_api_file *file = &api->files[request->file];
	struct tk_marker_chart *chart;
	TK_TRY(find_chart(api, request, &chart));
	tk_json_object(json, NULL);
	tk_json_integer(json, "row_count", (int64_t)chart->rows.count);
	tk_json_integer(json, "marker_count", (int64_t)chart->markers.count);
	tk_json_array(json, "rows");
	for (size_t i = request->first; i < tk_request_page_end(request, chart->rows.count); i++)
		put_chart_row(json, file, chart, &chart->rows.items[i], request->axis);
	tk_json_end_array(json);
	uint32_t found = TK_NONE;
	tk_json_array(json, "flows");
	if (request->marker != TK_NONE) {
		struct tk_marker_ref ref;
		TK_TRY(find_marker(file, request->marker, &ref));
		put_flows(json, file, ref, chart);
		found = tk_marker_chart_row(chart, file->profile, ref);
	}
	tk_json_end_array(json);
	tk_api_put_index(json, "found", found);
	tk_json_end_object(json);
	return NULL;
}

static void destroy_stats(void *list)
{
	free(((tk_marker_stats_list *)list)->items);
	free(list);
}

struct tokay_error *tk_api_marker_stats(struct tk_api *api, const struct tk_request *request,
					struct tk_json *json)
{
	const struct tk_api_file *file = &api->files[request->file];
	TK_AUTO(buffer) struct tk_buffer key = {0};
	put_key(&key, request, TK_MARKERS_UNSORTED);
	tk_marker_stats_list *list = tk_cache_get(&api->marker_stats, &key);
	if (!list) {
		tk_marker_list markers;
		TK_TRY(select_markers(file, request, TK_MARKERS_UNSORTED, &markers));
		list = TK_NEW(tk_marker_stats_list, 1);
		*list = tk_marker_stats(file->profile, &markers);
		free(markers.items);
		tk_cache_put(&api->marker_stats, &key, list, destroy_stats, KEPT);
	}
	size_t marker_count = 0;
	for (size_t i = 0; i < list->count; i++)
		marker_count += list->items[i].count;
	tk_json_object(json, NULL);
	tk_json_integer(json, "row_count", (int64_t)list->count);
	tk_json_integer(json, "marker_count", (int64_t)marker_count);
	tk_json_array(json, "rows");
	for (size_t i = request->first; i < tk_request_page_end(request, list->count); i++) {
		tk_json_object(json, NULL);
		tk_json_marker_stats(json, file->profile, &list->items[i], true);
		tk_json_integer(json, "category", list->items[i].category);
		tk_json_bool(json, "jank", list->items[i].kind == TK_MARKER_JANK);
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
	tk_json_end_object(json);
	return NULL;
}
