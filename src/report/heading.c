// Says what a report counted, and what it did not.
#include "report/heading.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/inlining.h"
#include "analysis/sampling.h"
#include "base/text.h"
#include "report/amount.h"
#include "report/estimate.h"
#include "report/figures.h"
#include "report/quality.h"

// Bytes or contentions are not "running", so other values name their states only where it matters.
static void describe_states(struct tk_buffer *line, const struct tk_selection *selection,
			    const double left_out[TK_STATE_COUNT])
{
	bool is_plain = tk_value_is_plain(selection->profile, selection->value);
	if (!is_plain && selection->states == 1 << TK_RUNNING && !left_out[TK_READY] &&
	    !left_out[TK_BLOCKED] && !left_out[TK_IDLE])
		return;
	if (selection->states == TK_ALL_STATES) {
		tk_buffer_text(line, " in all states,");
		return;
	}
	const char *separator = is_plain ? " " : " while ";
	for (int state = 0; state < TK_STATE_COUNT; state++) {
		if (!(selection->states >> state & 1))
			continue;
		tk_buffer_printf(line, "%s%s", separator, tk_state_names[state]);
		separator = " or ";
	}
}

// Says nothing where the amount before it is that count already.
static void describe_samples(struct tk_buffer *line, const struct tk_result *result)
{
	const struct tk_profile *profile = result->profile;
	const struct tk_value *value = &profile->values.items[result->selection->value];
	if (!value->ns_per_unit && !strcmp(tk_string(profile, value->unit), "samples"))
		return;
	double samples = (double)tk_count_samples(result);
	bool has_waits = result->selection->states != 1 << TK_RUNNING && tk_is_recording(profile);
	if (samples)
		tk_buffer_printf(line, " (%s sample%s%s)", tk_count_figure(samples).text,
				 tk_plural(samples),
				 has_waits ? ", and waits timed by the clock" : "");
}

// " on the critical path of main,"
static void describe_path(struct tk_buffer *line, const struct tk_selection *selection)
{
	const struct tk_profile *profile = selection->profile;
	size_t count = 0, last = 0;
	for (size_t i = 0; i < profile->threads.count; i++) {
		count += selection->path_starts[i];
		last = selection->path_starts[i] ? i : last;
	}
	tk_buffer_text(line, " on the critical path of ");
	if (count == 1)
		tk_buffer_printf(line, "%s (tid %" PRId64 "),",
				 tk_string(profile, profile->threads.items[last].name),
				 profile->threads.items[last].tid);
	else
		tk_buffer_printf(line, "%zu threads,", count);
}

void tk_describe_threads(struct tk_buffer *line, const struct tk_selection *selection)
{
	const struct tk_profile *profile = selection->profile;
	if (selection->path_starts)
		describe_path(line, selection);
	size_t threads = 0, all = 0;
	for (size_t i = 0; i < profile->threads.count; i++) {
		bool is_real = !tk_is_placeholder_thread(profile, &profile->threads.items[i]);
		threads += is_real && selection->threads[i];
		all += is_real;
	}
	tk_buffer_printf(line, " in %zu", threads);
	if (threads < all)
		tk_buffer_printf(line, " of %zu", all);
	tk_buffer_printf(line, " thread%s", tk_plural((double)all));

	struct tk_span range = selection->range;
	if (range.start_ns > -TK_MAX_TIME_NS)
		tk_buffer_printf(line, " from %s", tk_time_figure((double)range.start_ns).text);
	if (range.end_ns < TK_MAX_TIME_NS)
		tk_buffer_printf(line, " until %s", tk_time_figure((double)range.end_ns).text);
}

static void put_left_out(const struct tk_report *report, const struct tk_selection *selection,
			 const double weights[TK_STATE_COUNT])
{
	TK_AUTO(buffer) struct tk_buffer list = {0};
	for (int state = 0; state < TK_STATE_COUNT; state++)
		if (weights[state] && !(selection->states >> state & 1))
			tk_buffer_printf(&list, "%s%s %s", list.size ? ", " : "",
					 tk_amount_figure(selection->profile, selection->value,
							  weights[state])
						 .text,
					 tk_state_names[state]);
	if (list.size)
		tk_put_line(report->out, report->style, TK_FAINT,
			    report->covers_all_states ? "Also %s."
						      : "Left out: %s. --state all counts them.",
			    tk_buffer_string(&list));
}

static void list_loss(struct tk_buffer *list, uint64_t count, const char *what, const char *outcome)
{
	if (count)
		tk_buffer_printf(list, "%s%s %s%s %s", list->size ? "; " : "",
				 tk_count_figure((double)count).text, what,
				 tk_plural((double)count), outcome);
}

void tk_put_losses(const struct tk_report *report, const struct tk_profile *profile,
		   const char *lead)
{
	TK_AUTO(buffer) struct tk_buffer list = {0};
	if (profile->incomplete)
		tk_buffer_text(&list, "the file is incomplete");
	list_loss(&list, profile->quality.lost, "sample", "lost");
	list_loss(&list, profile->quality.lost_markers, "marker", "lost");
	list_loss(&list, profile->quality.lost_waits, "record", "of waits or wake-ups lost");
	for (size_t i = 0; i < profile->streams.count; i++) {
		const struct tk_stream *stream = &profile->streams.items[i];
		TK_AUTO(free) char *what = tk_format("%s record", tk_string(profile, stream->name));
		list_loss(&list, stream->lost, what, "lost");
	}
	list_loss(&list, profile->quality.truncated, "stack", "truncated");
	if (profile->quality.missed_ns)
		tk_buffer_printf(&list, "%s%s of CPU time could not be tied to a thread",
				 list.size ? "; " : "",
				 tk_time_figure((double)profile->quality.missed_ns).text);
	if (profile->quality.may_lack_processes)
		tk_buffer_printf(&list, "%sperhaps some short processes, and their CPU time",
				 list.size ? "; " : "");
	list_loss(&list, profile->quality.throttled, "pause", "in sampling, forced by the kernel");
	if (list.size)
		tk_put_line(report->out, report->style, TK_YELLOW, "%s: %s.", lead,
			    tk_buffer_string(&list));
}

void tk_put_scope(const struct tk_report *report, const struct tk_result *result, double total,
		  const char *lead)
{
	const struct tk_selection *selection = result->selection;
	double weights[TK_STATE_COUNT] = {0};
	tk_result_left_out(result, weights);
	double selected = result->row_of_stack ? tk_selection_total(selection) : total;

	TK_AUTO(free) char *amount = tk_describe_amount(result->profile, selection->value, total);
	TK_AUTO(buffer) struct tk_buffer line = {0};
	struct tk_figure error = tk_error_figure(tk_result_estimate(result));
	if (*error.text && total == result->total)
		tk_buffer_printf(&line, " (%s)", error.text);
	describe_states(&line, selection, weights);
	tk_describe_threads(&line, selection);
	describe_samples(&line, result);
	if (selected > 0 && result->percent_base == result->total && total < selected * (1 - 1e-9))
		tk_buffer_printf(&line, "; the query keeps %s",
				 tk_percent_figure(total, selected).text);
	tk_put_line(report->out, report->style, TK_BOLD, "%s%s%s", lead, amount,
		    tk_buffer_string(&line));
	if (result->percent_base != result->total)
		tk_put_line(
			report->out, report->style, NULL,
			"Gains and losses cancel in this total, so percentages are of %s.",
			tk_amount_figure(result->profile, selection->value, result->percent_base)
				.text);
	put_left_out(report, selection, weights);
	tk_put_stream_notes(report, result);
	tk_put_losses(report, result->profile, "In the whole profile");
}

void tk_put_heading(const struct tk_report *report, const struct tk_result *result, double total)
{
	tk_put_scope(report, result, total, "");
	tk_buffer_byte(report->out, '\n');
}

void tk_put_hidden_branches(const struct tk_report *report, size_t too_small, size_t too_deep)
{
	if (too_small || too_deep)
		tk_buffer_byte(report->out, '\n');
	if (too_small)
		tk_put_line(report->out, report->style, TK_FAINT,
			    "Hidden: %s branch%s under %g%%. --min-percent 0 shows all.",
			    tk_count_figure((double)too_small).text, too_small == 1 ? "" : "es",
			    report->min_percent);
	if (too_deep)
		tk_put_line(report->out, report->style, TK_FAINT,
			    "Hidden: what lies deeper than %u level%s, in %s place%s. --depth all "
			    "shows it.",
			    report->depth, tk_plural(report->depth),
			    tk_count_figure((double)too_deep).text, tk_plural((double)too_deep));
}

void tk_put_hidden_rows(const struct tk_report *report, size_t rows, const char *what)
{
	if (rows <= report->limit)
		return;
	double hidden = (double)(rows - report->limit);
	tk_buffer_byte(report->out, '\n');
	tk_put_line(report->out, report->style, TK_FAINT,
		    "Hidden: %s more %s%s. --limit 0 shows all.", tk_count_figure(hidden).text,
		    what, tk_plural(hidden));
}

void tk_put_unnamed_warning(const struct tk_report *report, const struct tk_result *result)
{
	TK_AUTO(free) char *warning = tk_warn_of_unnamed(result);
	if (!warning)
		return;
	tk_buffer_byte(report->out, '\n');
	tk_put_line(report->out, report->style, TK_YELLOW, "%s", warning);
}

void tk_json_quality(struct tk_json *json, const struct tk_profile *profile)
{
	tk_json_bool(json, "complete", !profile->incomplete);
	tk_json_object(json, "quality");
	tk_json_number(json, "lost", (double)profile->quality.lost);
	tk_json_number(json, "lost_markers", (double)profile->quality.lost_markers);
	tk_json_number(json, "lost_waits", (double)profile->quality.lost_waits);
	double lost_in_streams = 0;
	for (size_t i = 0; i < profile->streams.count; i++)
		lost_in_streams += (double)profile->streams.items[i].lost;
	if (profile->streams.count)
		tk_json_number(json, "lost_allocations_and_events", lost_in_streams);
	tk_json_ms(json, "missed_ms", (double)profile->quality.missed_ns);
	if (profile->quality.may_lack_processes)
		tk_json_bool(json, "may_lack_processes", true);
	tk_json_number(json, "throttled", (double)profile->quality.throttled);
	tk_json_number(json, "truncated", (double)profile->quality.truncated);
	tk_json_number(json, "unnamed", (double)profile->quality.unnamed);
	tk_json_end_object(json);
}

void tk_json_times(struct tk_json *json, uint32_t states, const double times_ns[TK_STATE_COUNT])
{
	static const char *const keys[] = {"running_ms", "ready_ms", "blocked_ms", "idle_ms"};
	for (int state = 0; state < TK_STATE_COUNT; state++)
		if (states >> state & 1)
			tk_json_ms(json, keys[state], times_ns[state]);
}

void tk_json_heading(struct tk_json *json, const struct tk_result *result, double total)
{
	const struct tk_profile *profile = result->profile;
	const struct tk_value *value = &profile->values.items[result->selection->value];
	tk_json_number(json, "total", total);
	if (profile->source)
		tk_json_number(json, "error", tk_estimate_error(tk_result_estimate(result)));
	tk_json_number(json, "percent_base", result->percent_base);
	tk_json_text(json, "unit", tk_string(profile, value->unit));
	tk_json_text(json, "value", tk_string(profile, value->name));
	tk_json_ms(json, "interval_ms", (double)profile->interval_ns);
	tk_json_number(json, "samples", (double)tk_count_samples(result));

	double weights[TK_STATE_COUNT] = {0};
	tk_result_left_out(result, weights);
	tk_json_object(json, "left_out");
	for (int state = 0; state < TK_STATE_COUNT; state++)
		if (!(result->selection->states >> state & 1))
			tk_json_number(json, tk_state_names[state], weights[state]);
	tk_json_end_object(json);
	tk_json_quality(json, profile);
}

struct tk_json tk_json_open_report(const struct tk_report *report, const struct tk_result *result,
				   double total)
{
	struct tk_json json = {.out = report->out};
	tk_json_object(&json, NULL);
	tk_json_heading(&json, result, total);
	return json;
}

void tk_json_close_report(struct tk_json *json)
{
	tk_json_end_object(json);
	tk_buffer_byte(json->out, '\n');
}

void tk_json_function(struct tk_json *json, struct tk_function function, const char *category)
{
	tk_json_text(json, "name", function.name);
	tk_json_text(json, "library", function.library_name);
	tk_json_text(json, "category", category);
	if (*function.file)
		tk_json_text(json, "file", function.file);
	if (function.line)
		tk_json_integer(json, "line", function.line);
}

void tk_json_field(struct tk_json *json, const struct tk_profile *profile,
		   const struct tk_field *field)
{
	static const char *const types[] = {
		[TK_FIELD_TEXT] = "text",     [TK_FIELD_URL] = "url",
		[TK_FIELD_PATH] = "path",     [TK_FIELD_INTEGER] = "integer",
		[TK_FIELD_BYTES] = "bytes",   [TK_FIELD_DURATION] = "duration_ms",
		[TK_FIELD_FLOW] = "flow",     [TK_FIELD_FLOW_END] = "flow",
		[TK_FIELD_NUMBER] = "number",
	};
	tk_json_object(json, NULL);
	tk_json_text(json, "key", tk_string(profile, field->key));
	tk_json_text(json, "type", types[field->type]);
	if (field->type <= TK_FIELD_PATH) {
		tk_json_text(json, "value", tk_string(profile, field->text));
	} else if (field->type == TK_FIELD_FLOW || field->type == TK_FIELD_FLOW_END) {
		// As text, because JavaScript's numbers are too short for it.
		TK_AUTO(buffer) struct tk_buffer id = {0};
		tk_put_integer(&id, field->integer);
		tk_json_text(json, "value", tk_buffer_string(&id));
	} else if (field->type == TK_FIELD_DURATION) {
		tk_json_ms(json, "value", (double)field->integer);
	} else if (field->type == TK_FIELD_NUMBER) {
		tk_json_number(json, "value", field->number);
	} else {
		tk_json_integer(json, "value", field->integer);
	}
	tk_json_end_object(json);
}

const char *tk_category_name(const struct tk_profile *profile, uint8_t category)
{
	return tk_string(profile, profile->categories.items[category].name);
}

const char *tk_category_ink(const struct tk_profile *profile, uint8_t category)
{
	return tk_ink_of(tk_string(profile, profile->categories.items[category].color));
}

void tk_grid_cost(struct tk_grid *grid, const struct tk_selection *selection, double amount,
		  double whole)
{
	struct tk_figure figure = tk_amount_figure(selection->profile, selection->value, amount);
	struct tk_figure share = tk_percent_figure(amount, whole);
	tk_grid_add(grid, fabs(amount) >= whole / 20 ? TK_BOLD : NULL, amount ? share.text : "");
	tk_grid_add(grid, TK_FAINT, amount ? figure.text : "");
}

void tk_grid_place(struct tk_grid *grid, const struct tk_profile *profile,
		   struct tk_function function)
{
	const char *file = tk_base_name(function.file),
		   *library = tk_base_name(function.library_name);
	bool by_file = *file && (function.flags & TK_FUNC_MANAGED || !*library);
	if (function.kind == TK_FUNCTION_THREAD)
		tk_grid_printf(grid, TK_FAINT, "tid %" PRId64,
			       profile->threads.items[function.index].tid);
	else if (function.kind == TK_FUNCTION_PROCESS)
		tk_grid_printf(grid, TK_FAINT, "pid %" PRId64,
			       profile->processes.items[function.index].pid);
	else if (function.kind == TK_FUNCTION_WAIT_OBJECT)
		tk_grid_add(grid, TK_FAINT,
			    tk_wait_kind_names[profile->wait_objects.items[function.index].kind]);
	else if (by_file && function.line)
		tk_grid_printf(grid, TK_FAINT, "%s:%u", file, function.line);
	else
		tk_grid_add(grid, TK_FAINT, by_file ? file : library);
}

void tk_grid_inlined_place(struct tk_grid *grid, const struct tk_profile *profile,
			   struct tk_function function, uint8_t inlining)
{
	tk_grid_place(grid, profile, function);
	if (!(inlining & TK_INLINED))
		return;
	const char *place = grid->cells.items[--grid->cells.count].text;
	tk_grid_printf(grid, TK_FAINT, "%sinlined%s%s", inlining & TK_CALLED ? "partly " : "",
		       *place ? ", " : "", place);
}
