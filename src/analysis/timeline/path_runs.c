// Adds up each thread's selected time by column, and joins neighbouring columns.
#include "analysis/timeline/path_runs.h"

#include "analysis/timeline/activity.h"

// Of a column's width.
static const double LEAST_LOAD = 0.1;

// Running samples leave small gaps between them, which are drawn over.
static void add_column(tk_path_runs *runs, uint32_t thread, uint32_t column)
{
	size_t last = runs->count - 1;
	if (runs->count && runs->items[last].thread == thread &&
	    column - runs->items[last].end < TK_CELL_COLUMNS)
		runs->items[last].end = column + 1;
	else
		TK_PUSH(*runs, {thread, column, column + 1});
}

static void find_loads(struct tk_timeline *timeline, const struct tk_selection *selection,
		       uint32_t thread, struct tk_axis axis, double *loads)
{
	const struct tk_profile *profile = selection->profile;
	uint32_t categories = (uint32_t)profile->categories.count;
	TK_AUTO(activity)
	struct tk_activity *activity = tk_activity_create(axis, profile->stacks.category,
							  profile->default_category, categories);
	tk_activity_add_selected(activity, timeline, selection, thread);
	memset(loads, 0, axis.width * sizeof *loads);
	for (uint32_t category = 0; category < categories; category++)
		tk_activity_add_loads(activity, selection->states, category, loads);
}

struct tk_path_drawing tk_draw_path(struct tk_timeline *timeline,
				    const struct tk_selection *selection, struct tk_axis axis)
{
	struct tk_path_drawing drawing = {0};
	TK_AUTO(free) double *loads = TK_NEW(double, axis.width);
	TK_AUTO(free) double *most = TK_NEW(double, axis.width);
	TK_AUTO(free) uint32_t *leaders = TK_NEW(uint32_t, axis.width);
	for (uint32_t thread = 0; thread < selection->profile->threads.count; thread++) {
		if (!selection->spans[thread].count)
			continue;
		find_loads(timeline, selection, thread, axis, loads);
		for (uint32_t column = 0; column < axis.width; column++) {
			if (loads[column] >= LEAST_LOAD)
				add_column(&drawing.all, thread, column);
			if (loads[column] > most[column]) {
				most[column] = loads[column];
				leaders[column] = thread;
			}
		}
	}
	for (uint32_t column = 0; column < axis.width; column++)
		if (most[column] > 0)
			add_column(&drawing.leaders, leaders[column], column);
	return drawing;
}
