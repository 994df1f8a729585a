// Stacks over time, in a lane for each thread, so that threads never interleave.
#pragma once

#include "analysis/timeline/axis.h"
#include "analysis/timeline/paths.h"
#include "analysis/timeline/timeline.h"

// A title row, then a row for each depth.
struct tk_stack_lane {
	uint32_t thread;
	uint32_t depths;
	uint64_t row;
	double weight;
};

// All that it points to must outlive it.
struct tk_stack_chart {
	struct tk_timeline *timeline;
	const struct tk_result *result;
	const uint32_t *depths; // From tk_rows_depths().
	// Of the threads that have samples, the sparse ones last.
	TK_ARRAY(struct tk_stack_lane) lanes;
	uint64_t row_count;
};

struct tk_stack_chart *tk_stack_chart_create(struct tk_timeline *timeline,
					     const struct tk_result *result,
					     const uint32_t *depths);
void tk_stack_chart_destroy(struct tk_stack_chart *chart);
TK_DEFINE_AUTO(stack_chart, struct tk_stack_chart)

// Back-to-back samples whose stacks agree down to this depth.
struct tk_stack_box {
	struct tk_span span;
	uint32_t depth;
	uint32_t row; // Of the result.
	uint32_t path;
};

// Release it with free(boxes.items).
typedef TK_ARRAY(struct tk_stack_box) tk_stack_boxes;

// Adds the boxes of a thread that touch the axis, from depth `first` up to `end`. Where different
// stacks share a cell, the longest stands for them all; returns whether that happened.
bool tk_stack_chart_boxes(const struct tk_stack_chart *chart, struct tk_paths *paths,
			  uint32_t thread, struct tk_axis axis, uint32_t first, uint32_t end,
			  tk_stack_boxes *out);
