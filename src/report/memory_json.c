// `tokay memory --json`.
#include <math.h>

#include "profile/process_labels.h"
#include "report/estimate.h"
#include "report/heading.h"
#include "report/memory.h"

enum {
	SERIES_POINTS = 100,
};

static const char *const keys[TK_MEMORY_SECTIONS] = {"peak", "live", "churn", "allocated",
						     "page_faults"};

static void put_level(struct tk_json *json, const char *key, const struct tk_memory_use *process,
		      const struct tk_memory_level *level)
{
	if (!level->counter) {
		tk_json_text(json, key, NULL);
		return;
	}
	tk_json_object(json, key);
	tk_json_number(json, "peak", round(level->peak.value));
	tk_json_ms(json, "peak_ms", (double)level->peak.time_ns);
	tk_json_number(json, "last", round(level->last));
	double values[SERIES_POINTS];
	tk_memory_columns(process, level, values, SERIES_POINTS);
	tk_json_array(json, "series");
	for (size_t i = 0; i < SERIES_POINTS; i++)
		tk_json_number(json, NULL, round(values[i]));
	tk_json_end_array(json);
	tk_json_end_object(json);
}

static void put_process(struct tk_json *json, const struct tk_profile *profile,
			const struct tk_memory_use *process)
{
	tk_json_object(json, NULL);
	tk_json_integer(json, "pid", profile->processes.items[process->process].pid);
	tk_json_text(json, "process_label", tk_process_label(profile, process->process));
	tk_json_ms(json, "start_ms", (double)process->span.start_ns);
	tk_json_ms(json, "end_ms", (double)(process->span.end_ns - 1));
	put_level(json, "resident", process, &process->resident);
	put_level(json, "heap", process, &process->heap);
	if (tk_heap_share(process))
		tk_json_number(json, "heap_share", tk_heap_share(process));
	else
		tk_json_text(json, "heap_share", NULL);
	tk_json_end_object(json);
}

static void put_estimate(struct tk_json *json, struct tk_stream_total estimate, bool has_blocks)
{
	tk_json_number(json, "total", estimate.amount);
	tk_json_number(json, "error", tk_estimate_error(estimate));
	if (has_blocks)
		tk_json_number(json, "blocks", estimate.blocks);
}

static void put_site(struct tk_json *json, const struct tk_profile *profile,
		     const struct tk_allocation_site *site, bool has_blocks)
{
	struct tk_function function = tk_site_function(profile, site);
	tk_json_object(json, NULL);
	tk_json_text(json, "name", function.name);
	tk_json_text(json, "library", function.library_name);
	if (*function.file)
		tk_json_text(json, "file", function.file);
	if (function.line)
		tk_json_integer(json, "line", function.line);
	put_estimate(json, site->estimate, has_blocks);
	tk_json_array(json, "callers");
	for (uint32_t i = 0; i < site->callers.count; i++)
		tk_json_text(json, NULL, tk_function(profile, site->callers.functions[i]).name);
	tk_json_end_array(json);
	tk_json_end_object(json);
}

static void put_section(struct tk_json *json, const struct tk_memory_summary *summary, size_t kind)
{
	const struct tk_memory_section *section = &summary->sections[kind];
	if (!section->result) {
		tk_json_text(json, keys[kind], NULL);
		return;
	}
	const struct tk_profile *profile = section->result->profile;
	bool has_blocks = kind != TK_SECTION_FAULTS && tk_profile_has_allocations(profile);
	tk_json_object(json, keys[kind]);
	tk_json_text(
		json, "unit",
		tk_string(profile, profile->values.items[section->result->selection->value].unit));
	put_estimate(json, section->total, has_blocks);
	if (tk_result_peak_ns(section->result) != TK_NO_TIME)
		tk_json_ms(json, "time_ms", (double)tk_result_peak_ns(section->result));
	tk_json_array(json, "sites");
	for (size_t i = 0; i < section->sites.largest.count; i++)
		put_site(json, profile, &section->sites.largest.items[i], has_blocks);
	tk_json_end_array(json);
	tk_json_end_object(json);
}

static void put_heap(struct tk_json *json, const struct tk_profile *profile,
		     const struct tk_heap_summary *heap)
{
	const struct tk_stream *stream = &profile->streams.items[heap->stream];
	tk_json_object(json, NULL);
	tk_json_text(json, "name", tk_string(profile, stream->name));
	tk_json_number(json, "interval", (double)stream->interval);
	tk_json_number(json, "lost", (double)stream->lost);
	tk_json_bool(json, "counted", heap->is_counted);
	for (size_t kind = 0; kind < TK_COUNT(heap->of); kind++) {
		tk_json_object(json, keys[kind]);
		put_estimate(json, heap->of[kind], true);
		tk_json_end_object(json);
	}
	tk_json_end_object(json);
}

void tk_json_memory(const struct tk_report *report, const struct tk_memory_summary *summary)
{
	const struct tk_profile *profile = summary->profile;
	struct tk_json json = {.out = report->out};
	tk_json_object(&json, NULL);
	tk_json_quality(&json, profile);
	tk_json_ms(&json, "interval_ms", (double)profile->interval_ns);
	tk_json_array(&json, "processes");
	for (size_t i = 0; i < summary->processes.count && i < report->limit; i++)
		put_process(&json, profile, &summary->processes.items[i]);
	tk_json_end_array(&json);
	tk_json_array(&json, "heaps");
	for (size_t i = 0; i < summary->heaps.count; i++)
		put_heap(&json, profile, &summary->heaps.items[i]);
	tk_json_end_array(&json);
	for (size_t kind = 0; kind < TK_MEMORY_SECTIONS; kind++)
		put_section(&json, summary, kind);
	tk_json_array(&json, "warnings");
	for (size_t i = 0; i < profile->warnings.count; i++)
		tk_json_text(&json, NULL, tk_string(profile, profile->warnings.items[i]));
	tk_json_end_array(&json);
	tk_json_close_report(&json);
}
