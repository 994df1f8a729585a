// Which samples the tracks highlight: those that the query keeps, and the selected node's.
#pragma once

#include "analysis/timeline/members.h"
#include "report/api/view.h"

enum tk_highlight {
	TK_UNMATCHED,
	TK_MATCHED,
	TK_SELECTED, // Under the selected node, and also kept by the query.
	TK_HIGHLIGHT_KINDS,
};

// What a request wants highlighted. Apart from `view`, it is the same for any threads and range.
struct tk_highlight_plan {
	const struct tk_request *request;
	struct tk_view *view; // NULL if nothing is highlighted.
	bool matches;
	bool selects;
	bool by_spans; // The query has --during, --outside or --critical-path.
	struct tk_buffer key;
};

// Start from a zeroed one.
TK_MUST_USE struct tokay_error *tk_highlight_plan_make(struct tk_api *api,
						       const struct tk_request *request,
						       struct tk_highlight_plan *out);
void tk_highlight_plan_release(struct tk_highlight_plan *plan);
#define tk_auto_highlight_plan tk_highlight_plan_release

struct tk_highlights {
	// For each stack, its enum tk_highlight times `categories`, plus its category. A category
	// past that count is drawn as the first.
	uint8_t *class_of_stack;
	uint32_t categories;
	uint32_t group;                 // Of the selected samples; see struct tk_members.
	struct tk_selection *selection; // Of all threads at all times.
};

// They last until the next call.
TK_MUST_USE struct tokay_error *tk_highlights_find(struct tk_highlight_plan *plan,
						   const struct tk_highlights **out);
