// Stacks over time, in a lane for each thread.
#include "analysis/timeline/stack_chart.h"

#include <math.h>

enum {
	// A gap of more intervals than this is a pause, not a sampler that was late.
	LONGEST_GAP = 50,
	// A lane whose weight is this many times smaller than the heaviest's is listed last.
	SPARSE_RATIO = 50,
};

static struct tk_stack_lane measure_lane(const struct tk_stack_chart *chart, uint32_t thread)
{
	uint32_t depths = 0;
	double weight = 0;
	struct tk_pieces pieces = tk_selection_pieces(chart->result->selection, thread);
	const struct tk_samples *samples = pieces.samples;
	// Where every row is taken whole, its stack is all that matters.
	if (tk_pieces_are_rows(&pieces)) {
		for (; pieces.row < pieces.end_row; pieces.row++) {
			uint32_t row = tk_result_row(chart->result, samples->stack[pieces.row]);
			depths = TK_MAX(depths, row == TK_NONE ? 0 : chart->depths[row] + 1);
			weight += row != TK_NONE;
		}
	}
	for (struct tk_piece piece; tk_pieces_next(&pieces, &piece);) {
		uint32_t row = tk_result_row(chart->result, piece.sample.stack);
		if (row == TK_NONE || piece.weight == 0)
			continue;
		depths = TK_MAX(depths, chart->depths[row] + 1);
		weight += fabs(piece.weight);
	}
	return (struct tk_stack_lane){.thread = thread, .depths = depths, .weight = weight};
}

struct tk_stack_chart *tk_stack_chart_create(struct tk_timeline *timeline,
					     const struct tk_result *result, const uint32_t *depths)
{
	struct tk_stack_chart *chart = TK_NEW(struct tk_stack_chart, 1);
	*chart = (struct tk_stack_chart){.timeline = timeline, .result = result, .depths = depths};
	size_t count = result->profile->threads.count;
	TK_AUTO(free) struct tk_stack_lane *lanes = TK_NEW(struct tk_stack_lane, count);
	double most = 0;
	for (uint32_t thread = 0; thread < count; thread++) {
		lanes[thread] = measure_lane(chart, thread);
		most = fmax(most, lanes[thread].weight);
	}
	for (int sparse = 0; sparse < 2; sparse++) {
		for (size_t i = 0; i < count; i++) {
			if (!lanes[i].depths || (lanes[i].weight * SPARSE_RATIO < most) != sparse)
				continue;
			lanes[i].row = chart->row_count;
			TK_PUSH(chart->lanes, lanes[i]);
			chart->row_count += 1 + (uint64_t)lanes[i].depths;
		}
	}
	return chart;
}

void tk_stack_chart_destroy(struct tk_stack_chart *chart)
{
	if (chart)
		free(chart->lanes.items);
	free(chart);
}

// A time during which one stack is shown.
struct run {
	struct tk_span span;
	int64_t longest_ns; // Of the samples that it stands for.
	uint32_t row;
	enum tk_state state;
	bool continues; // No gap is drawn before it.
};

struct runs {
	TK_ARRAY(struct run) all;
	int64_t cell_ns;
	bool coarse;
};

// Extends the last run instead, if that shows the same or both fit in one cell.
static void add_run(struct runs *runs, struct run run)
{
	struct run *last = runs->all.count ? &runs->all.items[runs->all.count - 1] : NULL;
	if (!last) {
		TK_PUSH(runs->all, run);
		return;
	}
	bool touches = run.span.start_ns <= last->span.end_ns;
	bool same = touches && run.row == last->row && run.state == last->state;
	bool crowded = run.span.end_ns - last->span.start_ns <= runs->cell_ns;
	if (same || crowded) {
		runs->coarse |= !same;
		if (run.longest_ns > last->longest_ns)
			*last = (struct run){last->span, run.longest_ns, run.row, run.state,
					     last->continues};
		last->span.end_ns = TK_MAX(last->span.end_ns, run.span.end_ns);
		return;
	}
	// Of samples that overlap, the later one is shown.
	if (touches)
		last->span.end_ns = run.span.start_ns;
	if (last->span.end_ns <= last->span.start_ns)
		runs->all.count--;
	TK_PUSH(runs->all, run);
}

static int64_t last_end_ns(const struct runs *runs, int64_t otherwise_ns)
{
	return runs->all.count ? runs->all.items[runs->all.count - 1].span.end_ns : otherwise_ns;
}

static struct runs find_runs(const struct tk_stack_chart *chart, uint32_t thread,
			     struct tk_axis axis)
{
	struct runs runs = {.cell_ns = (int64_t)(TK_CELL_COLUMNS * tk_axis_column_ns(axis))};
	struct tk_pieces pieces =
		tk_timeline_pieces(chart->timeline, chart->result->selection, thread,
				   (struct tk_span){axis.start_ns, axis.end_ns});
	// If the thread's waits are recorded, a short gap between two consecutive samples is the
	// sampler's delay, and is drawn over.
	double longest_gap_ns =
		pieces.samples->state ? LONGEST_GAP * chart->timeline->ns_per_unit : 0;
	size_t next_row = SIZE_MAX;
	for (struct tk_piece piece; tk_pieces_next(&pieces, &piece);) {
		uint32_t row = tk_result_row(chart->result, piece.sample.stack);
		bool neighbour = piece.row == next_row;
		if (tk_timeline_is_sparse(chart->timeline, pieces.samples, piece.row)) {
			next_row += neighbour;
			continue;
		}
		struct tk_span span = tk_timeline_span(chart->timeline, pieces.samples, &piece);
		if (row == TK_NONE || piece.weight == 0 || span.end_ns <= axis.start_ns ||
		    span.start_ns >= axis.end_ns)
			continue;
		next_row = piece.row + 1;
		int64_t gap_ns = span.start_ns - last_end_ns(&runs, span.start_ns);
		bool continues = gap_ns < runs.cell_ns / TK_CELL_COLUMNS ||
				 (neighbour && (double)gap_ns < longest_gap_ns);
		add_run(&runs, (struct run){span, span.end_ns - span.start_ns, row,
					    piece.sample.state, continues});
	}
	return runs;
}

// Extends the box at `*open` instead, if that shows the same and lasts until `since_ns`.
static void add_box(tk_stack_boxes *boxes, size_t *open, struct tk_stack_box box, int64_t since_ns)
{
	struct tk_stack_box *last = *open ? &boxes->items[*open - 1] : NULL;
	if (last && last->path == box.path && last->span.end_ns == since_ns) {
		last->span.end_ns = box.span.end_ns;
		return;
	}
	TK_PUSH(*boxes, box);
	*open = boxes->count;
}

bool tk_stack_chart_boxes(const struct tk_stack_chart *chart, struct tk_paths *paths,
			  uint32_t thread, struct tk_axis axis, uint32_t first, uint32_t end,
			  tk_stack_boxes *out)
{
	const struct tk_rows *rows = &chart->result->rows;
	struct runs runs = find_runs(chart, thread, axis);
	TK_AUTO(map) struct tk_map known = {0};
	// For each depth, one more than the index of its last box.
	TK_AUTO(free) size_t *open = TK_NEW(size_t, end - first);
	for (size_t i = 0; i < runs.all.count && first < end; i++) {
		struct run run = runs.all.items[i];
		uint32_t row = run.row, depth = chart->depths[row];
		if (depth < first)
			continue;
		for (; depth >= end; depth--)
			row = rows->parent[row];
		int64_t since_ns =
			i && run.continues ? runs.all.items[i - 1].span.end_ns : run.span.start_ns;
		uint32_t group = tk_result_root(chart->result, thread, run.state, run.row,
						(run.span.start_ns + run.span.end_ns) / 2);
		uint32_t base =
			group == TK_NONE ? TK_PATH_TOP : tk_paths_child(paths, TK_PATH_TOP, group);
		uint32_t path = tk_paths_of_row(paths, &known, rows, base, row);
		for (uint32_t above = depth + 1; above > first; above--) {
			add_box(out, &open[above - 1 - first],
				(struct tk_stack_box){run.span, above - 1, row, path}, since_ns);
			row = rows->parent[row];
			path = tk_paths_parent(paths, path);
		}
	}
	free(runs.all.items);
	return runs.coarse;
}
