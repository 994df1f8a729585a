// Sums the selected samples for each distinct stack.
#pragma once

#include "analysis/result.h"

typedef TK_ARRAY(struct tk_leaf) tk_leaves;

enum tk_measure {
	TK_MEASURE_WEIGHT,
	TK_MEASURE_VARIANCE, // What chance adds to the weight, as an estimate of its variance.
};

// In order of stack; each leaf's row is its stack.
tk_leaves tk_sum_stacks(const struct tk_selection *selection, enum tk_measure measure);

// Sums over parts of a selection, each at a cost that follows its samples, not the stack table.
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
