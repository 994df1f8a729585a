// All that `tokay memory` shows.
#pragma once

#include "analysis/counter_stats.h"
#include "analysis/memory/sites.h"

// A process's resident size, or its heap, within the range.
struct tk_memory_level {
	const struct tk_counter *counter; // NULL if the profile does not have it.
	double last;
	struct tk_counter_point peak;
};

struct tk_memory_use {
	uint32_t process;
	struct tk_span span; // The part of the range in which it lived.
	struct tk_memory_level resident;
	struct tk_memory_level heap;
};

// The heap's peak as a share of the peak resident size. 0 if either is not known.
TK_INLINE double tk_heap_share(const struct tk_memory_use *process)
{
	double resident = process->resident.peak.value;
	return resident > 0 ? process->heap.peak.value / resident : 0;
}

enum tk_memory_section_kind {
	TK_SECTION_PEAK,
	TK_SECTION_LIVE,
	TK_SECTION_CHURN,
	TK_SECTION_ALLOCATED,
	// Where page faults happened, which is where memory became resident. It is their number if
	// that was recorded, and otherwise their time. Only without allocations.
	TK_SECTION_FAULTS,
	TK_MEMORY_SECTIONS,
};

struct tk_memory_section {
	struct tk_result *result; // NULL if the profile does not have the value.
	struct tk_query query;
	struct tk_stream_total total;
	struct tk_allocation_sites sites;
};

// One allocator's totals.
struct tk_heap_summary {
	uint32_t stream;
	bool is_counted; // In the sections, for at least one process.
	struct tk_stream_total of[TK_SECTION_FAULTS];
};

struct tk_memory_summary {
	const struct tk_profile *profile;
	struct tk_selection *selection;
	TK_ARRAY(struct tk_memory_use) processes; // The largest first.
	TK_ARRAY(struct tk_heap_summary) heaps;   // Those that have samples.
	struct tk_memory_section sections[TK_MEMORY_SECTIONS];
	struct tk_analysis *analysis;
	struct tk_counter *histories; // For each of the profile's processes.
};

// `heap` names the one heap to count, or is NULL. Each section gets at most `most_sites`.
TK_MUST_USE struct tokay_error *tk_memory_summary_create(const struct tk_profile *profile,
							 const struct tk_query *query,
							 const char *heap, size_t most_sites,
							 struct tk_memory_summary **out);
void tk_memory_summary_destroy(struct tk_memory_summary *summary);
TK_DEFINE_AUTO(memory_summary, struct tk_memory_summary)

// The highest value in each of `count` equal parts of the process's span.
void tk_memory_columns(const struct tk_memory_use *process, const struct tk_memory_level *level,
		       double *out, size_t count);

// Whether it is a process's resident size.
bool tk_is_resident_counter(const struct tk_profile *profile, const struct tk_counter *counter);
