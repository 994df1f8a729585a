// Each process's counters: where they started and ended, and their peaks.
#include <inttypes.h>

#include "analysis/counter_stats.h"
#include "profile/process_labels.h"
#include "report/figures.h"
#include "report/heading.h"

static struct tk_figure figure_of(const char *unit, double amount)
{
	return !strcmp(unit, "bytes")         ? tk_bytes_figure(amount)
	       : !strcmp(unit, "nanoseconds") ? tk_time_figure(amount)
					      : tk_count_figure(amount);
}

static void add_row(struct tk_grid *grid, const struct tk_profile *profile,
		    const struct tk_counter *counter, const struct tk_counter_stats *stats)
{
	const char *unit = tk_string(profile, counter->unit);
	bool is_own_unit = *unit && strcmp(unit, "bytes") != 0 &&
			   strcmp(unit, "nanoseconds") != 0 && strcmp(unit, "count") != 0;
	double change = stats->last - stats->first;
	tk_grid_add(grid, NULL, figure_of(unit, stats->first).text);
	tk_grid_add(grid, NULL, figure_of(unit, stats->last).text);
	tk_grid_printf(grid, TK_BOLD, "%s%s", change > 0 ? "+" : "", figure_of(unit, change).text);
	tk_grid_add(grid, NULL, counter->cumulative ? "" : figure_of(unit, stats->peak).text);
	tk_grid_printf(grid, NULL, is_own_unit ? "%s (%s)" : "%s%.0s",
		       tk_string(profile, counter->name), unit);
	tk_grid_add(grid, NULL, tk_process_label(profile, counter->process));
	tk_grid_printf(grid, TK_FAINT, "pid:%" PRId64,
		       profile->processes.items[counter->process].pid);
}

static void put_json(struct tk_json *json, const struct tk_profile *profile,
		     const struct tk_counter *counter, const struct tk_counter_stats *stats)
{
	tk_json_object(json, NULL);
	tk_json_text(json, "name", tk_string(profile, counter->name));
	tk_json_text(json, "unit", tk_string(profile, counter->unit));
	tk_json_bool(json, "cumulative", counter->cumulative);
	tk_json_integer(json, "pid", profile->processes.items[counter->process].pid);
	tk_json_text(json, "process_label", tk_process_label(profile, counter->process));
	tk_json_ms(json, "start_ms", (double)stats->span.start_ns);
	tk_json_ms(json, "end_ms", (double)stats->span.end_ns);
	tk_json_number(json, "first", stats->first);
	tk_json_number(json, "last", stats->last);
	tk_json_number(json, "peak", stats->peak);
	tk_json_end_object(json);
}

void tk_report_counters(const struct tk_report *report, const struct tk_selection *selection)
{
	static const struct tk_column columns[] = {
		{"First"},
		{"Last"},
		{"Change"},
		{"Peak"},
		{"Counter", TK_COLUMN_NAME},
		{"Process", TK_COLUMN_TEXT},
		{"", TK_COLUMN_LABEL},
		{0},
	};
	const struct tk_profile *profile = selection->profile;
	TK_AUTO(free) bool *processes = tk_selected_processes(selection);
	TK_AUTO(grid) struct tk_grid grid = {.columns = columns};
	struct tk_json json = {.out = report->out};
	if (report->json) {
		tk_json_object(&json, NULL);
		tk_json_quality(&json, profile);
		tk_json_array(&json, "counters");
	}
	size_t rows = 0;
	for (size_t i = 0; i < profile->counters.count; i++) {
		const struct tk_counter *counter = &profile->counters.items[i];
		struct tk_counter_stats stats;
		if (!tk_counter_stats(selection, processes, counter, &stats) ||
		    rows++ >= report->limit)
			continue;
		if (report->json)
			put_json(&json, profile, counter, &stats);
		else
			add_row(&grid, profile, counter, &stats);
	}
	if (report->json) {
		tk_json_end_array(&json);
		tk_json_close_report(&json);
		return;
	}
	tk_put_losses(report, profile, "In the whole profile");
	if (!rows)
		tk_put_line(report->out, report->style, NULL, "%s",
			    profile->counters.count
				    ? "No counter has a reading for these threads and times."
				    : "The profile has no counters.");
	tk_grid_put(report->out, &grid, report->style);
	tk_put_hidden_rows(report, rows, "counter");
}
