// The reports, as text or as JSON.
#pragma once

#include "analysis/butterfly.h"
#include "analysis/costs.h"
#include "analysis/diff.h"
#include "analysis/thread_outline.h"
#include "analysis/timeline/markers.h"
#include "report/style.h"

#define TK_NO_LIMIT UINT32_MAX

// Where a report goes, and how much of it.
struct tk_report {
	struct tk_buffer *out;
	struct tk_style style;
	bool json;
	bool no_pager;          // For the command line.
	bool covers_all_states; // So the heading does not call the other states left out.
	uint32_t depth;         // Of a tree, in levels.
	double min_percent;     // Of a tree's nodes.
	uint32_t limit;         // Of a list, in rows.
};

void tk_report_info(const struct tk_report *report, const struct tk_result *result);
void tk_report_threads(const struct tk_report *report, const struct tk_result *result,
		       enum tk_thread_order order);
void tk_report_counters(const struct tk_report *report, const struct tk_selection *selection);
void tk_report_tree(const struct tk_report *report, const struct tk_result *result);
void tk_report_top(const struct tk_report *report, const struct tk_result *result,
		   enum tk_cost_order order);
void tk_report_butterfly(const struct tk_report *report, const struct tk_butterfly *butterfly);

struct tk_marker_view {
	const struct tk_result *result; // It shapes their stacks.
	tk_marker_list markers;
	bool stats;
	bool histograms; // With `stats`.
	bool stacks;
};

void tk_report_markers(const struct tk_report *report, const struct tk_marker_view *view);

struct tk_diff_view {
	struct tk_diff *diff;
	bool as_tree;
	enum tk_cost_order order;
	tk_diff_entries functions; // In that order.
};

void tk_report_diff(const struct tk_report *report, const struct tk_diff_view *view);
