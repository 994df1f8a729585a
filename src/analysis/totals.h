// The totals that stand beside a result: by state, by thread and by category.
#pragma once

#include "analysis/result.h"

// What the same query finds in each state that it does not select; 0 for those that it does.
void tk_result_left_out(const struct tk_result *result, double weights[TK_STATE_COUNT]);

// The weight of the selected threads, states and times, before transforms and search drop any.
double tk_selection_total(const struct tk_selection *selection);

struct tk_thread_totals {
	double ns[TK_STATE_COUNT]; // In every state, selected or not; 0 if no value is a time.
	double total;              // Of the query's value and states.
};

// Of one thread's samples at the selection's times. Only those whose stacks `result` keeps are
// counted, or all if it is NULL. The selection is usually the result's own.
struct tk_thread_totals tk_thread_totals(const struct tk_selection *selection,
					 const struct tk_result *result, uint32_t thread);

enum {
	TK_MOST_CATEGORIES = UINT8_MAX + 1,
};

struct tk_category_cost {
	double total;
	double self;
};

// Adds each sample's weight to the category of its innermost frame, as both total and self.
void tk_result_categories(const struct tk_result *result,
			  struct tk_category_cost costs[TK_MOST_CATEGORIES]);
