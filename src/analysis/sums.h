// Sums the selected samples for each distinct stack.
#pragma once

#include "analysis/result.h"

typedef TK_ARRAY(struct tk_leaf) tk_leaves;

enum tk_measure {
	TK_MEASURE_WEIGHT,
	TK_MEASURE_VARIANCE, // An estimate of the weight's variance from sampling.
};

// In order of stack; each leaf's row is its stack.
tk_leaves tk_sum_stacks(const struct tk_selection *selection, enum tk_measure measure);

// What one piece, which has a stack, adds to TK_MEASURE_VARIANCE.
double tk_piece_variance(const struct tk_selection *selection, const struct tk_piece *piece,
			 const struct tk_samples *samples);

// A piece in a state that the selection does not take.
struct tk_left_out {
	uint32_t thread;
	tk_stack_id stack;
	enum tk_state state;
	double weight;
};

struct tk_stack_count {
	tk_stack_id stack;
	uint32_t count;
};

// What the pass that sums the weights finds besides, so that a heading needs no pass of its own.
struct tk_by_products {
	double (*threads)[TK_STATE_COUNT];     // Each thread's weight in every state.
	TK_ARRAY(struct tk_left_out) left_out; // In order of thread.
	// For a recording: of each stack, the selected running pieces that have weight.
	TK_ARRAY(struct tk_stack_count) running;
};

tk_leaves tk_sum_stacks_and_more(const struct tk_selection *selection, struct tk_by_products *out);
void tk_by_products_release(struct tk_by_products *by_products);

struct tk_thread_groups {
	const uint32_t *threads; // All of the profile's, one group after another.
	const size_t *ends;      // Where each group ends among them.
	size_t count;
};

// The same, summed apart for each group. `ends` gets where each group's leaves end. What is left
// out comes in the order of `groups.threads`, and a stack has a count for each group.
tk_leaves tk_sum_groups(const struct tk_selection *selection, struct tk_thread_groups groups,
			size_t *ends, struct tk_by_products *out);

// Those of a result's selection, before any transform. They last as long as the result.
const struct tk_by_products *tk_result_by_products(const struct tk_result *result);
// The same for its weights by stack, as tk_sum_stacks() gives them.
const tk_leaves *tk_result_plain_sums(const struct tk_result *result);

// Sums over one part of a selection after another. Each takes time in proportion to its samples,
// however large the stack table is.
struct tk_sums {
	const struct tk_selection *selection;
	enum tk_measure measure;
	double *of_stack;
	TK_ARRAY(uint32_t) touched;
};

// TK_AUTO(sums) calls it.
void tk_sums_release(struct tk_sums *sums);
#define tk_auto_sums tk_sums_release

void tk_sums_add(struct tk_sums *sums, uint32_t thread, uint32_t states);
// Appends what was added since the last time.
void tk_sums_take(struct tk_sums *sums, tk_leaves *out);
