// Markers, one by one or summed by name.
#include "report/markers.h"

#include "analysis/marker_spans.h"
#include "base/text.h"
#include "report/figures.h"
#include "report/heading.h"

static bool is_instant(const struct tk_marker *marker)
{
	return marker->end_ns == TK_NO_TIME;
}

// Innermost first. It is what the query's transforms leave of the marker's stack.
static uint32_t first_frame(const struct tk_result *result, const struct tk_marker *marker)
{
	return tk_result_row(result, marker->stack);
}

static void put_json_marker(struct tk_json *json, const struct tk_marker_view *view,
			    struct tk_marker_ref ref)
{
	const struct tk_result *result = view->result;
	const struct tk_profile *profile = result->profile;
	const struct tk_marker *marker = tk_marker_at(profile, ref);
	tk_json_object(json, NULL);
	tk_json_text(json, "name", tk_string(profile, marker->name));
	tk_json_integer(json, "thread", ref.thread);
	tk_json_ms(json, "start_ms", (double)marker->start_ns);
	if (is_instant(marker))
		tk_json_text(json, "end_ms", NULL);
	else
		tk_json_ms(json, "end_ms", (double)marker->end_ns);
	tk_json_text(json, "category", tk_category_name(profile, marker->category));
	tk_json_text(json, "text", tk_string(profile, marker->text));
	tk_json_array(json, "fields");
	for (uint32_t i = 0; i < marker->field_count; i++)
		tk_json_field(
			json, profile,
			&profile->threads.items[ref.thread].fields.items[marker->first_field + i]);
	tk_json_end_array(json);
	if (view->stacks) {
		tk_json_array(json, "stack");
		for (uint32_t row = first_frame(result, marker); row != TK_NONE;
		     row = result->rows.parent[row])
			tk_json_text(json, NULL,
				     tk_function(profile, result->rows.function[row]).name);
		tk_json_end_array(json);
	}
	tk_json_end_object(json);
}

// The edge as a bound for --during, where a first edge of 0 is none.
static int64_t lower_bound_ns(const struct tk_histogram *histogram, uint32_t bucket)
{
	int64_t ns = tk_histogram_edge_ns(histogram, bucket);
	return ns ? ns : TK_NO_TIME;
}

static void put_json_test(struct tk_json *json, const char *key, const char *name, int64_t above_ns,
			  int64_t up_to_ns)
{
	TK_AUTO(buffer) struct tk_buffer test = {0};
	tk_put_marker_test(&test, name, above_ns, up_to_ns);
	tk_json_text(json, key, tk_buffer_string(&test));
}

static void put_json_buckets(struct tk_json *json, const char *name,
			     const struct tk_marker_stats *stats)
{
	const struct tk_histogram *histogram = &stats->histogram;
	size_t left = stats->intervals;
	tk_json_array(json, "buckets");
	for (uint32_t i = 0; i < histogram->bucket_count; left -= histogram->counts[i++]) {
		int64_t from_ns = tk_histogram_edge_ns(histogram, i);
		int64_t to_ns = tk_histogram_edge_ns(histogram, i + 1);
		tk_json_object(json, NULL);
		tk_json_ms(json, "from_ms", (double)from_ns);
		tk_json_ms(json, "to_ms", (double)to_ns);
		tk_json_integer(json, "count", histogram->counts[i]);
		tk_json_integer(json, "count_from", (int64_t)left);
		put_json_test(json, "only", name, lower_bound_ns(histogram, i), to_ns);
		put_json_test(json, "slow", name, lower_bound_ns(histogram, i), TK_NO_TIME);
		put_json_test(json, "fast", name, TK_NO_TIME, from_ns);
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
}

void tk_json_marker_stats(struct tk_json *json, const struct tk_profile *profile,
			  const struct tk_marker_stats *stats, bool with_buckets)
{
	tk_json_text(json, "name", tk_string(profile, stats->name));
	tk_json_integer(json, "count", (int64_t)stats->count);
	tk_json_integer(json, "intervals", (int64_t)stats->intervals);
	static const char *const keys[] = {"total_ms", "min_ms", "median_ms",
					   "p90_ms",   "p99_ms", "max_ms"};
	const double times_ns[] = {stats->total_ns, stats->min_ns, stats->median_ns,
				   stats->p90_ns,   stats->p99_ns, stats->max_ns};
	for (size_t i = 0; i < TK_COUNT(keys); i++)
		if (stats->intervals)
			tk_json_ms(json, keys[i], times_ns[i]);
		else
			tk_json_text(json, keys[i], NULL);
	if (with_buckets)
		put_json_buckets(json,
				 tk_marker_test_name(tk_string(profile, stats->name), stats->kind),
				 stats);
}

static void put_json_stats(struct tk_json *json, const struct tk_marker_view *view,
			   const struct tk_marker_stats *stats)
{
	const struct tk_profile *profile = view->result->profile;
	tk_json_object(json, NULL);
	tk_json_marker_stats(json, profile, stats, view->histograms);
	tk_json_text(json, "category", tk_category_name(profile, stats->category));
	tk_json_end_object(json);
}

static void put_json(const struct tk_report *report, const struct tk_marker_view *view,
		     const tk_marker_stats_list *stats)
{
	struct tk_json json = {.out = report->out};
	tk_json_object(&json, NULL);
	tk_json_integer(&json, "count", (int64_t)view->markers.count);
	tk_json_quality(&json, view->result->profile);
	tk_json_array(&json, view->stats ? "stats" : "markers");
	size_t count = view->stats ? stats->count : view->markers.count;
	for (size_t i = 0; i < count && i < report->limit; i++)
		if (view->stats)
			put_json_stats(&json, view, &stats->items[i]);
		else
			put_json_marker(&json, view, view->markers.items[i]);
	tk_json_end_array(&json);
	tk_json_close_report(&json);
}

static void put_field_value(struct tk_buffer *out, const struct tk_profile *profile,
			    const struct tk_field *field)
{
	if (field->type <= TK_FIELD_PATH)
		tk_buffer_text(out, tk_string(profile, field->text));
	else if (field->type == TK_FIELD_BYTES)
		tk_buffer_text(out, tk_bytes_figure((double)field->integer).text);
	else if (field->type == TK_FIELD_DURATION)
		tk_buffer_text(out, tk_time_figure((double)field->integer).text);
	else if (field->type == TK_FIELD_NUMBER)
		tk_put_number(out, field->number);
	else
		tk_put_integer(out, field->integer);
}

// Its text, and the fields that do not just repeat that.
static const char *details_of(struct tk_buffer *out, const struct tk_profile *profile,
			      struct tk_marker_ref ref)
{
	const struct tk_marker *marker = tk_marker_at(profile, ref);
	out->size = 0;
	tk_buffer_text(out, tk_string(profile, marker->text));
	for (uint32_t i = 0; i < marker->field_count; i++) {
		const struct tk_field *field =
			&profile->threads.items[ref.thread].fields.items[marker->first_field + i];
		if (field->type <= TK_FIELD_PATH && field->text.i == marker->text.i)
			continue;
		tk_buffer_printf(out, "%s%s=", out->size ? " " : "",
				 tk_string(profile, field->key));
		put_field_value(out, profile, field);
	}
	return tk_buffer_string(out);
}

static void add_stack(struct tk_grid *grid, const struct tk_result *result,
		      const struct tk_marker *marker, size_t blank_columns)
{
	for (uint32_t row = first_frame(result, marker); row != TK_NONE;
	     row = result->rows.parent[row]) {
		for (size_t i = 0; i < blank_columns; i++)
			tk_grid_add(grid, NULL, "");
		tk_grid_add(grid, TK_FAINT,
			    tk_function(result->profile, result->rows.function[row]).name);
		tk_grid_lead(grid, "at ");
	}
}

static void put_list(const struct tk_report *report, const struct tk_marker_view *view)
{
	static const struct tk_column columns[] = {
		{"Start (ms)"},
		{"Duration"},
		{"Thread", TK_COLUMN_NAME},
		{"Marker", TK_COLUMN_NAME},
		{"Details", TK_COLUMN_NAME},
		{0},
	};
	const struct tk_profile *profile = view->result->profile;
	TK_AUTO(grid) struct tk_grid grid = {.columns = columns};
	TK_AUTO(buffer) struct tk_buffer details = {0};
	for (size_t i = 0; i < view->markers.count && i < report->limit; i++) {
		struct tk_marker_ref ref = view->markers.items[i];
		const struct tk_marker *marker = tk_marker_at(profile, ref);
		const char *name = tk_string(profile, marker->name);
		tk_grid_printf(&grid, TK_FAINT, "%.3f", (double)marker->start_ns / 1e6);
		tk_grid_add(
			&grid, NULL,
			is_instant(marker)
				? ""
				: tk_time_figure((double)(marker->end_ns - marker->start_ns)).text);
		tk_grid_add(&grid, TK_FAINT,
			    tk_string(profile, profile->threads.items[ref.thread].name));
		tk_grid_add(&grid,
			    marker->kind != TK_MARKER_JANK
				    ? tk_category_ink(profile, marker->category)
				    : TK_BOLD ";" TK_RED,
			    name);
		tk_grid_add(&grid, NULL, details_of(&details, profile, ref));
		if (view->stacks)
			add_stack(&grid, view->result, marker, TK_COUNT(columns) - 2);
	}
	tk_grid_put(report->out, &grid, report->style);
	tk_put_hidden_rows(report, view->markers.count, "marker");
}

static void put_stats(const struct tk_report *report, const struct tk_marker_view *view,
		      const tk_marker_stats_list *list)
{
	enum {
		P90 = 2, // Among the times.
	};
	static const struct tk_column columns[] = {
		{"Count"},
		{"Total"},
		{"Median"},
		{"p90"},
		{"p99"},
		{"Maximum"},
		{"Marker", TK_COLUMN_NAME},
		{"Category", TK_COLUMN_TEXT},
		{0},
	};
	const struct tk_profile *profile = view->result->profile;
	TK_AUTO(grid) struct tk_grid grid = {.columns = columns};
	for (size_t i = 0; i < list->count && i < report->limit; i++) {
		const struct tk_marker_stats *stats = &list->items[i];
		tk_grid_add(&grid, NULL, tk_count_figure((double)stats->count).text);
		const double times_ns[] = {stats->total_ns, stats->median_ns, stats->p90_ns,
					   stats->p99_ns, stats->max_ns};
		for (size_t k = 0; k < TK_COUNT(times_ns); k++) {
			bool shown = stats->intervals && (k != P90 || view->histograms);
			tk_grid_add(&grid, NULL, shown ? tk_time_figure(times_ns[k]).text : "");
		}
		tk_grid_add(&grid, tk_category_ink(profile, stats->category),
			    tk_string(profile, stats->name));
		tk_grid_add(&grid, TK_FAINT, tk_category_name(profile, stats->category));
	}
	tk_grid_put(report->out, &grid, report->style);
	tk_put_hidden_rows(report, list->count, "name");
}

static void put_histogram(const struct tk_report *report, const struct tk_profile *profile,
			  const struct tk_marker_stats *stats)
{
	enum {
		LONGEST_BAR = 40,
	};
	static const struct tk_column columns[] = {
		{"Over"}, {"Up to"}, {"Count"}, {"", TK_COLUMN_TEXT}, {0},
	};
	const struct tk_histogram *histogram = &stats->histogram;
	uint64_t most = 1;
	for (uint32_t i = 0; i < histogram->bucket_count; i++)
		most = TK_MAX(most, (uint64_t)histogram->counts[i]);
	TK_AUTO(grid) struct tk_grid grid = {.columns = columns};
	for (uint32_t i = 0; i < histogram->bucket_count; i++) {
		uint64_t count = histogram->counts[i];
		char bar[LONGEST_BAR + 1] = {0};
		memset(bar, '#', (size_t)((count * LONGEST_BAR + most - 1) / most));
		for (uint32_t edge = i; edge <= i + 1; edge++)
			tk_grid_add(
				&grid, NULL,
				tk_time_figure((double)tk_histogram_edge_ns(histogram, edge)).text);
		tk_grid_add(&grid, NULL, count ? tk_count_figure((double)count).text : "");
		tk_grid_add(&grid, tk_category_ink(profile, stats->category), bar);
	}
	tk_buffer_byte(report->out, '\n');
	tk_put_line(report->out, report->style, TK_BOLD, "%s", tk_string(profile, stats->name));
	tk_grid_put(report->out, &grid, report->style);
}

static void put_heading(const struct tk_report *report, const struct tk_marker_view *view)
{
	const struct tk_profile *profile = view->result->profile;
	double count = (double)view->markers.count, all = 0;
	for (size_t i = 0; i < profile->threads.count; i++)
		all += (double)profile->threads.items[i].markers.count;
	TK_AUTO(buffer) struct tk_buffer line = {0};
	tk_buffer_text(&line, tk_count_figure(count).text);
	if (count < all)
		tk_buffer_printf(&line, " of %s", tk_count_figure(all).text);
	tk_buffer_printf(&line, " marker%s", tk_plural(all));
	tk_describe_threads(&line, view->result->selection);
	tk_put_line(report->out, report->style, TK_BOLD, "%s", tk_buffer_string(&line));
	tk_put_losses(report, profile, "In the whole profile");
	if (count)
		tk_buffer_byte(report->out, '\n');
}

void tk_report_markers(const struct tk_report *report, const struct tk_marker_view *view)
{
	tk_marker_stats_list stats = {0};
	if (view->stats)
		stats = tk_marker_stats(view->result->profile, &view->markers);
	if (report->json) {
		put_json(report, view, &stats);
	} else {
		put_heading(report, view);
		if (view->stats)
			put_stats(report, view, &stats);
		else
			put_list(report, view);
		for (size_t i = 0; view->histograms && i < stats.count && i < report->limit; i++)
			if (stats.items[i].intervals)
				put_histogram(report, view->result->profile, &stats.items[i]);
	}
	free(stats.items);
}
