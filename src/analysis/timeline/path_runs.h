// Which threads are on a critical path in each column of the timeline.
#pragma once

#include "analysis/timeline/axis.h"
#include "analysis/timeline/timeline.h"

// The columns from `start` up to `end`.
struct tk_path_run {
	uint32_t thread;
	uint32_t start;
	uint32_t end;
};

// Release it with free().
typedef TK_ARRAY(struct tk_path_run) tk_path_runs;

struct tk_path_drawing {
	// Wherever a thread has a good part of a column's time. Several may, where the path changes
	// threads quickly or several threads were chosen.
	tk_path_runs all;
	tk_path_runs leaders; // The thread with most of each column, in order of time.
};

struct tk_path_drawing tk_draw_path(struct tk_timeline *timeline,
				    const struct tk_selection *selection, struct tk_axis axis);
