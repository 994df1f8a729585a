// What a profile is, and how far it can be trusted.
#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "analysis/memory/view.h"
#include "analysis/sampling.h"
#include "analysis/unnamed.h"
#include "base/map.h"
#include "report/amount.h"
#include "report/deadlocks.h"
#include "report/figures.h"
#include "report/heading.h"
#include "report/process.h"
#include "report/quality.h"

enum {
	MOST_NAMES = 4,
};

static void put_json_processes(struct tk_json *json, const struct tk_profile *profile)
{
	tk_json_array(json, "processes");
	for (size_t i = 0; i < profile->processes.count; i++) {
		tk_json_object(json, NULL);
		tk_json_process(json, profile, (uint32_t)i);
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
}

static void put_json_names(struct tk_json *json, const struct tk_profile *profile)
{
	tk_json_array(json, "values");
	const struct tk_profile *source = tk_source_profile(profile);
	for (size_t i = 0; i < source->values.count; i++)
		tk_json_text(json, NULL, tk_string(source, source->values.items[i].name));
	tk_stream_values values = tk_list_stream_values(source, false);
	for (size_t i = 0; i < values.count; i++) {
		TK_AUTO(free) char *name = tk_stream_value_name(source, values.items[i]);
		tk_json_text(json, NULL, name);
	}
	free(values.items);
	tk_json_end_array(json);
	tk_json_array(json, "categories");
	for (size_t i = 0; i < profile->categories.count; i++)
		tk_json_text(json, NULL, tk_category_name(profile, (uint8_t)i));
	tk_json_end_array(json);
	tk_json_array(json, "counters");
	for (size_t i = 0; i < profile->counters.count; i++)
		tk_json_text(json, NULL, tk_string(profile, profile->counters.items[i].name));
	tk_json_end_array(json);
	tk_json_array(json, "warnings");
	for (size_t i = 0; i < profile->warnings.count; i++)
		tk_json_text(json, NULL, tk_string(profile, profile->warnings.items[i]));
	tk_json_end_array(json);
}

static void put_json_unnamed(struct tk_json *json, const struct tk_profile *profile)
{
	tk_unnamed_list list = tk_find_unnamed(profile);
	tk_json_array(json, "unnamed_libraries");
	for (size_t i = 0; i < list.count; i++) {
		tk_library_id id = list.items[i].library;
		struct tk_library library =
			id.i == TK_NONE ? (struct tk_library){0} : *tk_library(profile, id);
		tk_json_object(json, NULL);
		tk_json_text(json, "library", tk_string(profile, library.name));
		tk_json_text(json, "build_id", tk_string(profile, library.build_id));
		tk_json_integer(json, "addresses", list.items[i].addresses);
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
	free(list.items);
}

static void put_json(const struct tk_report *report, const struct tk_result *result,
		     const struct tk_sampling *sampling)
{
	const struct tk_profile *profile = result->profile;
	struct tk_json json = tk_json_open_report(report, result, result->total);
	tk_json_text(&json, "format", tk_string(profile, profile->format));
	tk_json_text(&json, "command", tk_string(profile, profile->command));
	tk_json_text(&json, "host", tk_string(profile, profile->host));
	tk_json_ms(&json, "start_unix_ms", (double)profile->start_unix_ns);
	tk_json_ms(&json, "duration_ms", (double)profile->duration_ns);
	tk_json_ms(&json, "first_sample_ms", (double)sampling->first_sample_ns);
	tk_json_text(&json, "sampler",
		     profile->processes.count
			     ? tk_string(profile, profile->processes.items[0].sampler)
			     : "");
	tk_json_number(&json, "rate_hz", sampling->rate_hz);
	tk_json_ms(&json, "unsampled_ms", sampling->unsampled_ns);
	tk_json_number(&json, "sample_count", (double)sampling->stacks);
	tk_json_number(&json, "marker_count", (double)sampling->markers);
	tk_json_number(&json, "thread_count", (double)profile->threads.count);
	put_json_processes(&json, profile);
	put_json_names(&json, profile);
	put_json_unnamed(&json, profile);
	tk_json_deadlocks(&json, profile);
	tk_json_close_report(&json);
}

struct sheet {
	struct tk_grid grid;
	struct tk_buffer text; // The fact that is being put together.
};

// Adds what is in the sheet's text, unless that is nothing.
static void add_fact(struct sheet *sheet, const char *label, const char *ink)
{
	if (!sheet->text.size)
		return;
	tk_grid_add(&sheet->grid, TK_FAINT, label);
	tk_grid_add(&sheet->grid, ink, tk_buffer_string(&sheet->text));
	sheet->text.size = 0;
}

static struct tk_buffer *next_item(struct sheet *sheet)
{
	if (sheet->text.size)
		tk_buffer_text(&sheet->text, ", ");
	return &sheet->text;
}

static void add_origin(struct sheet *sheet, const struct tk_profile *profile)
{
	tk_buffer_text(&sheet->text, tk_string(profile, profile->command));
	add_fact(sheet, "Command", TK_BOLD);
	tk_buffer_text(&sheet->text, tk_string(profile, profile->format));
	if (profile->incomplete)
		tk_buffer_text(next_item(sheet), "incomplete");
	add_fact(sheet, "Format", profile->incomplete ? TK_YELLOW : NULL);

	time_t start = (time_t)(profile->start_unix_ns / 1000000000);
	struct tm date;
	char text[64];
	if (start && gmtime_r(&start, &date) && strftime(text, sizeof text, "%F %T UTC", &date))
		tk_buffer_text(&sheet->text, text);
	if (profile->host.i)
		tk_buffer_printf(next_item(sheet), "on %s", tk_string(profile, profile->host));
	add_fact(sheet, "Recorded", NULL);
	if (profile->duration_ns)
		tk_buffer_text(&sheet->text, tk_time_figure((double)profile->duration_ns).text);
	add_fact(sheet, "Duration", NULL);
}

static void add_samples(struct sheet *sheet, const struct tk_result *result,
			const struct tk_sampling *sampling)
{
	const struct tk_profile *profile = result->profile;
	uint64_t samples = tk_count_samples(result);
	if (samples || sampling->samples)
		tk_buffer_text(&sheet->text, tk_count_figure((double)samples).text);
	if (samples < sampling->samples && !profile->source)
		tk_buffer_printf(&sheet->text, " of the profile's %s",
				 tk_count_figure((double)sampling->samples).text);
	add_fact(sheet, "Samples", NULL);

	if (sampling->rate_hz)
		tk_buffer_printf(&sheet->text,
				 "%s Hz: one sample for each %s of running, on average",
				 tk_count_figure(round(sampling->rate_hz)).text,
				 tk_time_figure(1e9 / sampling->rate_hz).text);
	else if (profile->interval_ns)
		tk_buffer_printf(&sheet->text, "set to one sample every %s",
				 tk_time_figure((double)profile->interval_ns).text);
	add_fact(sheet, "Rate", NULL);
}

static void add_values(struct sheet *sheet, const struct tk_profile *profile)
{
	tk_stream_values values = tk_list_stream_values(profile, false);
	for (size_t i = 0; profile->values.count + values.count > 1 && i < profile->values.count;
	     i++)
		tk_buffer_printf(next_item(sheet), "%s%s",
				 tk_string(profile, profile->values.items[i].name),
				 i == profile->default_value ? " (default)" : "");
	for (size_t i = 0; i < values.count; i++) {
		TK_AUTO(free) char *name = tk_stream_value_name(profile, values.items[i]);
		tk_buffer_text(next_item(sheet), name);
	}
	free(values.items);
	add_fact(sheet, "Values", NULL);
	for (size_t i = 0; i < profile->streams.count; i++) {
		const struct tk_stream *stream = &profile->streams.items[i];
		if (!tk_stream_is_memory(stream))
			continue;
		tk_buffer_text(next_item(sheet), tk_string(profile, stream->name));
		if (stream->interval)
			tk_buffer_printf(&sheet->text, " (sampled every %s)",
					 tk_bytes_figure((double)stream->interval).text);
		if (stream->lost)
			tk_buffer_printf(&sheet->text, " (%s lost)",
					 tk_count_figure((double)stream->lost).text);
	}
	add_fact(sheet, "Heaps", NULL);
}

static void add_contents(struct sheet *sheet, const struct tk_result *result,
			 const struct tk_sampling *sampling)
{
	const struct tk_profile *profile = result->profile;
	tk_buffer_printf(&sheet->text, "%zu in %zu process%s", sampling->threads,
			 sampling->processes, sampling->processes == 1 ? "" : "es");
	add_fact(sheet, "Threads", NULL);
	if (!tk_selection_ns_per_unit(result->selection) ||
	    !tk_value_is_plain(profile, result->selection->value) || result->row_of_stack) {
		TK_AUTO(free)
		char *total = tk_describe_amount(profile, result->selection->value, result->total);
		tk_buffer_text(&sheet->text, total);
		add_fact(sheet, "Total", NULL);
	}

	double times_ns[TK_STATE_COUNT] = {0};
	for (uint32_t thread = 0; thread < profile->threads.count; thread++) {
		double own_ns[TK_STATE_COUNT];
		tk_selection_times(result->selection, thread, own_ns);
		for (int state = 0; state < TK_STATE_COUNT; state++)
			times_ns[state] += own_ns[state];
	}
	for (int state = 0; state < TK_STATE_COUNT; state++)
		if (times_ns[state])
			tk_buffer_printf(next_item(sheet), "%s %s",
					 tk_time_figure(times_ns[state]).text,
					 tk_state_names[state]);
	add_fact(sheet, "Time", NULL);
	add_samples(sheet, result, sampling);

	add_values(sheet, tk_source_profile(profile));
	if (sampling->markers)
		tk_buffer_text(&sheet->text, tk_count_figure((double)sampling->markers).text);
	add_fact(sheet, "Markers", NULL);
}

// Each wait has a stack too, so these are a share of more than the samples.
static void add_stack_fault(struct sheet *sheet, const char *label, uint64_t count,
			    const struct tk_sampling *sampling, const char *what)
{
	if (count)
		tk_buffer_printf(&sheet->text, "%s of stacks %s",
				 tk_percent_figure((double)count, (double)sampling->stacks).text,
				 what);
	else
		tk_buffer_text(&sheet->text, "none");
	add_fact(sheet, label, count ? TK_YELLOW : NULL);
}

static void add_quality(struct sheet *sheet, const struct tk_profile *profile,
			const struct tk_sampling *sampling)
{
	struct tk_quality quality = profile->quality;
	double lost = (double)quality.lost;
	if (lost)
		tk_buffer_printf(&sheet->text, "%s more sample%s (%s of those taken)",
				 tk_count_figure(lost).text, tk_plural(lost),
				 tk_percent_figure(lost, lost + (double)sampling->samples).text);
	if (quality.lost_markers)
		tk_buffer_printf(next_item(sheet), "%s markers and counter points",
				 tk_count_figure((double)quality.lost_markers).text);
	if (quality.lost_waits)
		tk_buffer_printf(next_item(sheet), "%s waits and wake-ups",
				 tk_count_figure((double)quality.lost_waits).text);
	if (quality.missed_ns)
		tk_buffer_printf(next_item(sheet),
				 "%s of CPU time that could not be tied to a thread",
				 tk_time_figure((double)quality.missed_ns).text);
	if (quality.may_lack_processes)
		tk_buffer_text(next_item(sheet),
			       "perhaps some short processes, and their CPU time");
	if (quality.throttled)
		tk_buffer_printf(next_item(sheet), "%s pause%s in sampling, forced by the kernel",
				 tk_count_figure((double)quality.throttled).text,
				 tk_plural((double)quality.throttled));
	if (sampling->stackless_ns)
		tk_buffer_printf(
			next_item(sheet),
			"the stacks of %s of CPU time in processes that could not be sampled",
			tk_time_figure(sampling->stackless_ns).text);
	if (profile->incomplete)
		tk_buffer_text(next_item(sheet), "whatever came after the file's last whole part");
	bool any_lost = sheet->text.size;
	tk_buffer_text(&sheet->text, any_lost ? "" : "none");
	add_fact(sheet, "Lost", any_lost ? TK_YELLOW : NULL);
	add_stack_fault(sheet, "Truncated", quality.truncated, sampling,
			"lack their outermost frames");
	add_stack_fault(sheet, "Unnamed", quality.unnamed, sampling, "have a frame with no symbol");
	if (sampling->unsampled_ns)
		tk_buffer_printf(
			&sheet->text, "%s (%s of the running time)",
			tk_time_figure(sampling->unsampled_ns).text,
			tk_percent_figure(sampling->unsampled_ns, sampling->running_ns).text);
	add_fact(sheet, "Unsampled", TK_YELLOW);
}

static void put_processes(const struct tk_report *report, const struct tk_profile *profile)
{
	static const struct tk_column columns[] = {
		{"Pid"}, {"Sampler", TK_COLUMN_LABEL}, {"Exit"}, {"Process", TK_COLUMN_TEXT}, {0}};
	if (profile->processes.count < 2 &&
	    !(profile->processes.count && profile->processes.items[0].sampler.i))
		return;
	TK_AUTO(grid) struct tk_grid grid = {.columns = columns};
	for (size_t i = 0; i < profile->processes.count && i < report->limit; i++) {
		const struct tk_process *process = &profile->processes.items[i];
		tk_grid_printf(&grid, NULL, "%" PRId64, process->pid);
		tk_grid_add(&grid, NULL, tk_string(profile, process->sampler));
		tk_grid_add(&grid, process->wait_status ? TK_RED : NULL,
			    tk_exit_figure(process).text);
		tk_string_id shown = process->title.i ? process->title : process->command;
		tk_grid_add(&grid, NULL, tk_string(profile, shown.i ? shown : process->name));
	}
	tk_buffer_byte(report->out, '\n');
	tk_grid_put(report->out, &grid, report->style);
	tk_put_hidden_rows(report, profile->processes.count, "row");
}

// The processes that lack the agent for one reason, and have one sampler instead.
struct reason {
	const struct tk_process *first;
	size_t count;
	tk_string_id names[MOST_NAMES];
	size_t name_count;
	bool has_more; // Names.
};

static void add_name(struct reason *reason, tk_string_id name)
{
	reason->count++;
	for (size_t i = 0; i < reason->name_count; i++)
		if (reason->names[i].i == name.i)
			return;
	if (reason->name_count < MOST_NAMES)
		reason->names[reason->name_count++] = name;
	else
		reason->has_more = true;
}

static void put_reason(const struct tk_report *report, const struct tk_profile *profile,
		       const struct reason *reason)
{
	TK_AUTO(buffer) struct tk_buffer names = {0};
	for (size_t i = 0; i < reason->name_count; i++)
		tk_buffer_printf(&names, "%s%s", i ? ", " : "",
				 tk_string(profile, reason->names[i]));
	const char *sampler = tk_string(profile, reason->first->sampler);
	tk_put_line(report->out, report->style, *sampler ? NULL : TK_YELLOW,
		    "%s, because %s: %s%s (%s process%s).",
		    !*sampler                    ? "CPU totals and waits only"
		    : !strcmp(sampler, "ptrace") ? "Sampled with ptrace"
						 : "Sampled from outside",
		    tk_string(profile, reason->first->no_agent_reason), tk_buffer_string(&names),
		    reason->has_more ? " and others" : "",
		    tk_count_figure((double)reason->count).text, reason->count == 1 ? "" : "es");
}

static void put_no_agent_reasons(const struct tk_report *report, const struct tk_profile *profile)
{
	TK_ARRAY(struct reason) reasons = {0};
	TK_AUTO(map) struct tk_map known = {0};
	for (size_t i = 0; i < profile->processes.count; i++) {
		const struct tk_process *process = &profile->processes.items[i];
		if (!process->no_agent_reason.i)
			continue;
		uint32_t *index = tk_map_slot(&known, (uint64_t)process->no_agent_reason.i << 32 |
							      process->sampler.i);
		if (*index >= reasons.count) {
			*index = (uint32_t)reasons.count;
			TK_PUSH(reasons, {process});
		}
		add_name(&reasons.items[*index], process->name);
	}
	if (reasons.count)
		tk_buffer_byte(report->out, '\n');
	for (size_t i = 0; i < reasons.count; i++)
		put_reason(report, profile, &reasons.items[i]);
	free(reasons.items);
}

static void put_note(const struct tk_report *report, const char *text)
{
	if (!text)
		return;
	tk_buffer_byte(report->out, '\n');
	tk_put_line(report->out, report->style, NULL, "%s", text);
}

void tk_report_info(const struct tk_report *report, const struct tk_result *result)
{
	const struct tk_profile *profile = result->profile;
	struct tk_sampling sampling = tk_profile_sampling(tk_source_profile(profile));
	if (report->json) {
		put_json(report, result, &sampling);
		return;
	}
	static const struct tk_column columns[] = {
		{"", TK_COLUMN_LABEL}, {"", TK_COLUMN_TEXT}, {0}};
	struct sheet sheet = {.grid = {.columns = columns}};
	add_origin(&sheet, profile);
	add_contents(&sheet, result, &sampling);
	add_quality(&sheet, profile, &sampling);
	tk_grid_put(report->out, &sheet.grid, report->style);
	tk_grid_release(&sheet.grid);
	tk_buffer_release(&sheet.text);

	tk_put_deadlocks(report, profile);
	TK_AUTO(free) char *low_rate = tk_explain_rate(profile, &sampling);
	TK_AUTO(free) char *unnamed = tk_explain_unnamed(profile);
	put_note(report, low_rate);
	put_note(report, unnamed);
	put_no_agent_reasons(report, profile);
	put_processes(report, profile);
	if (profile->warnings.count)
		tk_buffer_byte(report->out, '\n');
	for (size_t i = 0; i < profile->warnings.count; i++)
		tk_put_line(report->out, report->style, TK_YELLOW, "Warning: %s",
			    tk_string(profile, profile->warnings.items[i]));
}
