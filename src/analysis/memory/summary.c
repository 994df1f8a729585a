// Works out each process's memory, and who allocated it.
#include "analysis/memory/summary.h"

#include <math.h>

#include "analysis/candidates.h"
#include "analysis/memory/history.h"
#include "analysis/memory/values.h"
#include "profile/kernel_time.h"

static const enum tk_stream_measure measures[TK_SECTION_FAULTS] = {TK_PEAK, TK_LIVE, TK_CHURN,
								   TK_ALLOCATED};

bool tk_is_resident_counter(const struct tk_profile *profile, const struct tk_counter *counter)
{
	return !strcmp(tk_string(profile, counter->name), "Resident memory");
}

static struct tk_memory_level level_of(const struct tk_counter *counter, struct tk_span span)
{
	if (!counter || !counter->points.count)
		return (struct tk_memory_level){0};
	return (struct tk_memory_level){counter, tk_history_at(counter, span.end_ns - 1),
					tk_history_peak(counter, span.start_ns, span.end_ns)};
}

void tk_memory_columns(const struct tk_memory_use *process, const struct tk_memory_level *level,
		       double *out, size_t count)
{
	struct tk_span span = process->span;
	double step_ns = (double)(span.end_ns - span.start_ns) / (double)count;
	for (size_t i = 0; i < count; i++)
		out[i] = tk_history_peak(level->counter,
					 span.start_ns + llround(step_ns * (double)i),
					 span.start_ns + llround(step_ns * (double)(i + 1)))
				 .value;
}

static int compare_processes(const void *a, const void *b)
{
	const struct tk_memory_use *x = a, *y = b;
	double x_bytes = fmax(x->resident.peak.value, x->heap.peak.value);
	double y_bytes = fmax(y->resident.peak.value, y->heap.peak.value);
	if (x_bytes != y_bytes)
		return x_bytes > y_bytes ? -1 : 1;
	return (x->process > y->process) - (x->process < y->process);
}

static void list_processes(struct tk_memory_summary *summary, const bool *selected)
{
	const struct tk_profile *profile = summary->profile;
	TK_AUTO(free)
	const struct tk_counter **resident =
		TK_NEW(const struct tk_counter *, profile->processes.count);
	for (size_t i = 0; i < profile->counters.count; i++)
		if (tk_is_resident_counter(profile, &profile->counters.items[i]))
			resident[profile->counters.items[i].process] = &profile->counters.items[i];
	struct tk_span range = summary->selection->range;
	for (uint32_t i = 0; i < profile->processes.count; i++) {
		const struct tk_process *process = &profile->processes.items[i];
		struct tk_span span = {TK_MAX(range.start_ns, process->start_ns),
				       TK_MIN(range.end_ns, process->end_ns + 1)};
		if (!selected[i] || span.end_ns <= span.start_ns)
			continue;
		struct tk_memory_use memory = {i, span, level_of(resident[i], span),
					       level_of(&summary->histories[i], span)};
		if (memory.resident.counter || memory.heap.counter)
			TK_PUSH(summary->processes, memory);
	}
	if (summary->processes.count)
		qsort(summary->processes.items, summary->processes.count,
		      sizeof *summary->processes.items, compare_processes);
}

static bool has_value(const struct tk_profile *profile, const char *name)
{
	struct tk_stream_value value;
	return tk_find_stream_value(profile, name, &value) ||
	       tk_find_column(profile, name) != TK_NONE;
}

// Takes `value`.
static struct tk_query query_for(const struct tk_query *query, char *value)
{
	struct tk_query copy = tk_query_copy(query);
	free(copy.value);
	copy.value = value;
	return copy;
}

static struct tokay_error *run_section(struct tk_analysis *analysis, size_t most_sites,
				       struct tk_memory_section *section)
{
	TK_TRY(tk_analysis_run(analysis, &section->query, &section->result));
	section->total = tk_result_estimate(section->result);
	section->sites = tk_find_sites(section->result, most_sites);
	return NULL;
}

static struct tokay_error *add_faults(struct tk_memory_summary *summary,
				      struct tk_analysis *analysis, const struct tk_query *query,
				      size_t most_sites)
{
	struct tk_memory_section *section = &summary->sections[TK_SECTION_FAULTS];
	bool are_counted = has_value(summary->profile, "page-faults");
	if (!are_counted && !tk_profile_has_fault_frames(summary->profile))
		return NULL;
	section->query = query_for(query, are_counted ? tk_strdup("page-faults") : NULL);
	if (!are_counted)
		TK_PUSH(section->query.transforms, {TK_FOCUS_CALLERS, tk_strdup(TK_FAULT_NAME)});
	return run_section(analysis, most_sites, section);
}

// With several heaps, each is summed alone.
static struct tokay_error *add_heaps(struct tk_memory_summary *summary,
				     struct tk_analysis *analysis, const struct tk_query *query,
				     uint32_t stream, const bool *selected)
{
	const struct tk_profile *profile = summary->profile;
	TK_AUTO(free) uint64_t *sampled_in = tk_sampled_streams(profile);
	TK_AUTO(free) uint64_t *counted_in = tk_counted_heaps(profile, stream);
	uint64_t sampled = 0, counted = 0;
	for (size_t i = 0; i < profile->processes.count; i++) {
		sampled |= selected[i] ? sampled_in[i] : 0;
		counted |= selected[i] ? counted_in[i] : 0;
	}
	for (uint32_t i = 0; i < profile->streams.count; i++) {
		if (!(sampled >> i & 1) || !tk_stream_is_memory(&profile->streams.items[i]))
			continue;
		struct tk_heap_summary heap = {i, counted >> i & 1};
		for (size_t k = 0; k < TK_COUNT(measures); k++) {
			heap.of[k] = summary->sections[k].total;
			if (counted == UINT64_C(1) << i && (stream == i || sampled == counted))
				continue;
			struct tk_stream_value value = {measures[k], i};
			TK_AUTO(query)
			struct tk_query own =
				query_for(query, tk_stream_value_name(profile, value));
			TK_AUTO(result) struct tk_result *result = NULL;
			TK_TRY(tk_analysis_run(analysis, &own, &result));
			heap.of[k] = tk_result_estimate(result);
		}
		TK_PUSH(summary->heaps, heap);
	}
	return NULL;
}

static struct tokay_error *find_heap(const struct tk_profile *profile, const char *name,
				     uint32_t *out)
{
	*out = TK_NONE;
	TK_AUTO(candidates) struct tk_candidates known = {0};
	for (uint32_t i = 0; name && i < profile->streams.count; i++) {
		const struct tk_stream *stream = &profile->streams.items[i];
		if (!tk_stream_is_memory(stream))
			continue;
		tk_candidates_add(&known, tk_string(profile, stream->name));
		*out = strcmp(tk_string(profile, stream->name), name) ? *out : i;
	}
	if (!name || *out != TK_NONE)
		return NULL;
	return tk_error_usage("--heap: the profile has no heap '%s'; it has %s", name,
			      tk_profile_has_allocations(profile) ? tk_candidates_list(&known)
								  : "none");
}

struct tokay_error *tk_memory_summary_create(const struct tk_profile *profile,
					     const struct tk_query *query, const char *heap,
					     size_t most_sites, struct tk_memory_summary **out)
{
	uint32_t stream;
	TK_TRY(find_heap(profile, heap, &stream));
	TK_AUTO(memory_summary)
	struct tk_memory_summary *summary = TK_NEW(struct tk_memory_summary, 1);
	summary->profile = profile;
	TK_TRY(tk_selection_create(profile, query, &summary->selection));
	TK_AUTO(free) bool *selected = tk_selected_processes(summary->selection);
	summary->histories = tk_process_heap_histories(profile, stream);
	list_processes(summary, selected);

	summary->analysis = tk_analysis_create(profile);
	bool has_heap = false;
	for (size_t k = 0; k < TK_COUNT(measures); k++) {
		struct tk_memory_section *section = &summary->sections[k];
		section->query = query_for(
			query, tk_stream_value_name(profile,
						    (struct tk_stream_value){measures[k], stream}));
		if (!has_value(profile, section->query.value))
			continue;
		has_heap = true;
		TK_TRY(run_section(summary->analysis, most_sites, section));
	}
	TK_TRY(has_heap ? add_heaps(summary, summary->analysis, query, stream, selected)
			: add_faults(summary, summary->analysis, query, most_sites));
	*out = TK_TAKE(summary);
	return NULL;
}

void tk_memory_summary_destroy(struct tk_memory_summary *summary)
{
	if (!summary)
		return;
	for (size_t k = 0; k < TK_MEMORY_SECTIONS; k++) {
		tk_result_destroy(summary->sections[k].result);
		tk_query_release(&summary->sections[k].query);
		free(summary->sections[k].sites.largest.items);
	}
	tk_analysis_destroy(summary->analysis);
	tk_heap_histories_destroy(summary->histories, summary->profile->processes.count);
	tk_selection_destroy(summary->selection);
	free(summary->processes.items);
	free(summary->heaps.items);
	free(summary);
}
