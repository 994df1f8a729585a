// `tokay memory`: each process's memory over time, and who allocated it.
#include "report/memory.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/memory/values.h"
#include "analysis/recording.h"
#include "analysis/short_name.h"
#include "base/text.h"
#include "profile/process_labels.h"
#include "report/estimate.h"
#include "report/heading.h"
#include "report/plot.h"

enum {
	MOST_PLOTS = 3,
	FEWEST_COLUMNS = 16,
	MOST_COLUMNS = 58,
};

// A process is plotted only if it has this share of the largest one's memory.
static const double LEAST_PLOTTED = 0.1;

#define PUT(report, ink, ...) tk_put_line((report)->out, (report)->style, ink, __VA_ARGS__)

static double top_of(const struct tk_memory_use *process)
{
	return fmax(process->resident.peak.value, process->heap.peak.value);
}

static void put_level(const struct tk_report *report, const struct tk_memory_use *process,
		      const struct tk_memory_level *level, struct tk_plot plot)
{
	if (!level->counter)
		return;
	double values[MOST_COLUMNS];
	tk_memory_columns(process, level, values, plot.count);
	struct tk_figure label = tk_bytes_figure(top_of(process));
	plot.values = values;
	plot.top = top_of(process);
	plot.top_label = label.text;
	tk_put_plot(report->out, report->style, &plot);
}

static void put_plots(const struct tk_report *report, const struct tk_profile *profile,
		      const struct tk_memory_use *process)
{
	int room = report->style.width ? (int)report->style.width - TK_PLOT_MARGIN : MOST_COLUMNS;
	size_t columns = (size_t)TK_MIN(TK_MAX(room, (int)FEWEST_COLUMNS), (int)MOST_COLUMNS);
	PUT(report, TK_BOLD, "%s (pid %" PRId64 ")", tk_process_label(profile, process->process),
	    profile->processes.items[process->process].pid);
	put_level(report, process, &process->resident,
		  (struct tk_plot){"Resident", TK_CYAN, .count = columns});
	put_level(report, process, &process->heap,
		  (struct tk_plot){"Heap", TK_GREEN, .count = columns});
	tk_put_plot_axis(report->out, report->style, columns,
			 tk_time_figure((double)process->span.start_ns).text,
			 tk_time_figure((double)process->span.end_ns).text);
	tk_buffer_byte(report->out, '\n');
}

static void add_level(struct tk_grid *grid, const struct tk_memory_level *level)
{
	tk_grid_add(grid, TK_BOLD, level->counter ? tk_bytes_figure(level->peak.value).text : "");
	tk_grid_add(grid, NULL, level->counter ? tk_bytes_figure(level->last).text : "");
}

static void put_share(const struct tk_report *report, const struct tk_memory_summary *summary)
{
	const struct tk_memory_use *largest = summary->processes.items;
	double share = tk_heap_share(largest);
	const char *name = tk_process_label(summary->profile, largest->process);
	if (share > 1)
		PUT(report, NULL,
		    "The heap of %s was larger than its resident size: pages count as resident "
		    "only once they are used, and a short peak can fall between two readings.",
		    name);
	else if (share)
		PUT(report, NULL,
		    "The heap explains %s of the peak resident size of %s. The other %s is code, "
		    "stacks, mapped files and the allocator's own overhead and free space.",
		    tk_percent_figure(share, 1).text, name,
		    tk_bytes_figure(largest->resident.peak.value - largest->heap.peak.value).text);
}

static void put_processes(const struct tk_report *report, const struct tk_memory_summary *summary)
{
	static const struct tk_column columns[] = {
		{"Resident peak"},
		{"At end"},
		{"Heap peak"},
		{"At end"},
		{"Explains", .optional = true},
		{"Process", TK_COLUMN_NAME},
		{"", TK_COLUMN_LABEL},
		{0},
	};
	const struct tk_memory_use *processes = summary->processes.items;
	size_t count = summary->processes.count;
	if (!count)
		return;
	for (size_t i = 0; i < count && i < MOST_PLOTS; i++)
		if (top_of(&processes[i]) > LEAST_PLOTTED * top_of(processes))
			put_plots(report, summary->profile, &processes[i]);
	TK_AUTO(grid) struct tk_grid grid = {.columns = columns};
	for (size_t i = 0; i < count && i < report->limit; i++) {
		double share = tk_heap_share(&processes[i]);
		add_level(&grid, &processes[i].resident);
		add_level(&grid, &processes[i].heap);
		tk_grid_add(&grid, NULL,
			    share > 1 ? "all" : (share ? tk_percent_figure(share, 1).text : ""));
		tk_grid_add(&grid, NULL, tk_process_label(summary->profile, processes[i].process));
		tk_grid_printf(&grid, TK_FAINT, "pid:%" PRId64,
			       summary->profile->processes.items[processes[i].process].pid);
	}
	tk_grid_put(report->out, &grid, report->style);
	if (count > report->limit)
		PUT(report, TK_FAINT, "And %zu more. --limit 0 shows all.", count - report->limit);
	put_share(report, summary);
	tk_buffer_byte(report->out, '\n');
}

static void put_heaps(const struct tk_report *report, const struct tk_memory_summary *summary)
{
	static const struct tk_column columns[] = {
		{"Peak"},
		{"Not freed"},
		{"Short-lived"},
		{"Allocated"},
		{"Heap", TK_COLUMN_NAME},
		{"", TK_COLUMN_TEXT},
		{0},
	};
	if (summary->heaps.count < 2)
		return;
	TK_AUTO(grid) struct tk_grid grid = {.columns = columns};
	for (size_t i = 0; i < summary->heaps.count; i++) {
		const struct tk_heap_summary *heap = &summary->heaps.items[i];
		for (size_t kind = 0; kind < TK_COUNT(heap->of); kind++)
			tk_grid_add(&grid, NULL, tk_bytes_figure(heap->of[kind].amount).text);
		const struct tk_stream *stream = &summary->profile->streams.items[heap->stream];
		tk_grid_add(&grid, NULL, tk_string(summary->profile, stream->name));
		tk_grid_add(&grid, TK_FAINT, heap->is_counted ? "" : "not counted; see --heap");
	}
	tk_grid_put(report->out, &grid, report->style);
	tk_buffer_byte(report->out, '\n');
}

static void put_title(const struct tk_report *report, const struct tk_memory_section *section,
		      enum tk_memory_section_kind kind)
{
	const struct tk_result *result = section->result;
	const struct tk_query *query = &section->query;
	TK_AUTO(buffer) struct tk_buffer line = {0};
	if (kind == TK_SECTION_PEAK && tk_result_peak_ns(result) != TK_NO_TIME)
		tk_buffer_printf(&line, "In use at the peak, at %s",
				 tk_time_figure((double)tk_result_peak_ns(result)).text);
	else if (kind == TK_SECTION_PEAK)
		tk_buffer_text(&line, "In use at the peak");
	else if (kind == TK_SECTION_LIVE && !result->profile->source)
		tk_buffer_text(&line, "In use when the profile was taken");
	else if (kind == TK_SECTION_LIVE)
		tk_buffer_text(&line, query->has_range
					      ? "Allocated in the range, and not freed in it"
					      : "Never freed");
	else if (kind == TK_SECTION_CHURN)
		tk_buffer_printf(&line, "Short-lived, freed within %d ms",
				 (int)(TK_SHORT_LIVED_NS / 1000000));
	else if (kind == TK_SECTION_ALLOCATED)
		tk_buffer_text(&line, "Allocated in all");
	else
		tk_buffer_text(&line, query->value
					      ? "Page faults, which make memory resident"
					      : "Time in page faults, which make memory resident");
	struct tk_figure error = tk_error_figure(section->total);
	tk_buffer_printf(
		&line, ": %s%s%s",
		tk_amount_figure(result->profile, result->selection->value, result->total).text,
		*error.text ? " " : "", error.text);
	double blocks = kind == TK_SECTION_FAULTS ? 0 : round(section->total.blocks);
	if (blocks)
		tk_buffer_printf(&line, " in %s block%s", tk_blocks_figure(section->total).text,
				 tk_plural(blocks));
	PUT(report, TK_BOLD, "%s", tk_buffer_string(&line));
}

static void add_site(struct tk_grid *grid, const struct tk_result *result,
		     const struct tk_allocation_site *site, bool has_blocks)
{
	const struct tk_profile *profile = result->profile;
	struct tk_function function = tk_site_function(profile, site);
	tk_grid_cost(grid, result->selection, site->estimate.amount, result->percent_base);
	tk_grid_add(grid, TK_FAINT, tk_error_figure(site->estimate).text);
	double blocks = has_blocks ? round(site->estimate.blocks) : 0;
	tk_grid_add(grid, NULL, blocks ? tk_blocks_figure(site->estimate).text : "");
	tk_grid_add(grid, NULL, function.name);
	if (*function.file && function.line)
		tk_grid_printf(grid, TK_FAINT, "%s:%u", tk_base_name(function.file), function.line);
	else
		tk_grid_place(grid, profile, function);
	TK_AUTO(buffer) struct tk_buffer callers = {0};
	TK_AUTO(buffer) struct tk_buffer scratch = {0};
	for (uint32_t i = 0; i < site->callers.count; i++)
		tk_buffer_printf(
			&callers, "%s%s", i ? " < " : "",
			tk_short_name(&scratch,
				      tk_function(profile, site->callers.functions[i]).name,
				      TK_WITHOUT_TEMPLATES));
	tk_grid_add(grid, TK_FAINT, tk_buffer_string(&callers));
}

static void put_section(const struct tk_report *report, const struct tk_memory_section *section,
			enum tk_memory_section_kind kind)
{
	static const struct tk_column columns[] = {
		{"Share"},
		{"Amount"},
		{"Error"},
		{"Blocks"},
		{"Function", TK_COLUMN_FUNCTION},
		{"", TK_COLUMN_TEXT, .optional = true},
		{"Mostly called from", TK_COLUMN_TEXT, .optional = true},
		{0},
	};
	if (!section->result || (kind == TK_SECTION_FAULTS && !section->sites.count))
		return;
	put_title(report, section, kind);
	TK_AUTO(grid) struct tk_grid grid = {.columns = columns};
	const struct tk_allocation_sites *sites = &section->sites;
	for (size_t i = 0; i < sites->largest.count; i++)
		add_site(&grid, section->result, &sites->largest.items[i],
			 kind != TK_SECTION_FAULTS);
	if (sites->count)
		tk_grid_put(report->out, &grid, report->style);
	double hidden = (double)(sites->count - sites->largest.count);
	if (hidden)
		PUT(report, TK_FAINT, "And %s more function%s.", tk_count_figure(hidden).text,
		    tk_plural(hidden));
	tk_buffer_byte(report->out, '\n');
}

static void put_method(const struct tk_report *report, const struct tk_memory_summary *summary)
{
	uint64_t interval = 0;
	bool is_estimated = false;
	for (size_t i = 0; i < summary->profile->streams.count; i++)
		if (tk_stream_is_memory(&summary->profile->streams.items[i]))
			interval = TK_MAX(interval, summary->profile->streams.items[i].interval);
	for (size_t kind = 0; kind < TK_SECTION_FAULTS; kind++)
		is_estimated |= summary->sections[kind].total.variance > 0;
	if (interval)
		PUT(report, TK_FAINT,
		    "Allocations were sampled about once in %s, so smaller totals may be missing. "
		    "Each ± is a 95%% confidence interval. 'tokay record --memory-interval 0' "
		    "takes "
		    "every call.",
		    tk_bytes_figure((double)interval).text);
	else if (is_estimated)
		PUT(report, TK_FAINT,
		    "Some allocations were sampled. Each ± is a 95%% confidence interval.");
}

static void put_next_step(const struct tk_report *report, const struct tk_memory_summary *summary,
			  const char *path)
{
	static const enum tk_memory_section_kind choices[] = {TK_SECTION_LIVE, TK_SECTION_PEAK,
							      TK_SECTION_ALLOCATED};
	bool has_heap = false;
	for (size_t i = 0; i < TK_COUNT(choices); i++) {
		const struct tk_memory_section *section = &summary->sections[choices[i]];
		has_heap |= section->result != NULL;
		if (!section->result || !section->result->total)
			continue;
		TK_AUTO(buffer) struct tk_buffer words = {0};
		tk_buffer_text(&words, *path == '-' && path[1] ? "./" : "");
		tk_put_shell_word(&words, path);
		tk_query_put_flags(&words, &section->query);
		PUT(report, NULL, "For whole stacks: tokay tree %s", tk_buffer_string(&words));
		return;
	}
	if (has_heap)
		PUT(report, TK_YELLOW,
		    "No allocation was sampled in these threads and times. That does not show "
		    "that there were none.");
	else if (summary->processes.count || tk_is_recording(summary->profile))
		PUT(report, NULL,
		    "This recording has no allocations. To see who holds the memory and what "
		    "leaks, record with 'tokay record --memory'.");
	else
		PUT(report, NULL,
		    "The profile says nothing of memory. 'tokay record --memory' records the "
		    "resident size and allocations.");
}

void tk_report_memory(const struct tk_report *report, const struct tk_memory_summary *summary,
		      const char *path)
{
	const struct tk_profile *profile = summary->profile;
	if (report->json) {
		tk_json_memory(report, summary);
		return;
	}
	put_processes(report, summary);
	put_heaps(report, summary);
	for (int kind = 0; kind < TK_MEMORY_SECTIONS; kind++)
		put_section(report, &summary->sections[kind], kind);
	put_method(report, summary);
	tk_put_losses(report, profile, "In the whole profile");
	for (size_t i = 0; i < profile->warnings.count; i++)
		PUT(report, TK_YELLOW, "Warning: %s",
		    tk_string(profile, profile->warnings.items[i]));
	put_next_step(report, summary, path);
}
