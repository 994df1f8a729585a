// Processes, pools and threads, with their time in each state.
#include <inttypes.h>

#include "base/map.h"
#include "report/branches.h"
#include "report/figures.h"
#include "report/heading.h"

struct times {
	double ns[TK_STATE_COUNT];
	double total; // Of the query's value and states.
};

static struct times times_of(const struct tk_result *result, uint32_t thread)
{
	struct tk_selection timed = tk_selection_timed(result->selection);
	struct times times = {0};
	double weights[TK_STATE_COUNT] = {0};
	tk_result_add_states(result, &timed, thread, times.ns);
	tk_result_add_states(result, result->selection, thread, weights);
	for (int state = 0; state < TK_STATE_COUNT; state++) {
		times.ns[state] *= tk_selection_ns_per_unit(&timed);
		times.total += timed.states >> state & 1 ? weights[state] : 0;
	}
	return times;
}

static void put_json(const struct tk_report *report, const struct tk_result *result)
{
	const struct tk_profile *profile = result->profile;
	struct tk_json json = tk_json_open_report(report, result, result->total);
	tk_json_array(&json, "threads");
	for (uint32_t i = 0, shown = 0; i < profile->threads.count && shown < report->limit; i++) {
		if (!result->selection->threads[i])
			continue;
		shown++;
		const struct tk_thread *thread = &profile->threads.items[i];
		const struct tk_process *process = &profile->processes.items[thread->process];
		struct times times = times_of(result, i);
		tk_json_object(&json, NULL);
		tk_json_integer(&json, "index", i);
		tk_json_text(&json, "name", tk_string(profile, thread->name));
		tk_json_integer(&json, "pid", process->pid);
		tk_json_integer(&json, "tid", thread->tid);
		tk_json_text(&json, "process", tk_string(profile, process->name));
		tk_json_text(&json, "pool",
			     thread->pool.i ? tk_string(profile, thread->pool) : NULL);
		tk_json_bool(&json, "main", thread->main);
		tk_json_ms(&json, "start_ms", (double)thread->start_ns);
		tk_json_ms(&json, "end_ms", (double)thread->end_ns);
		tk_json_times(&json, TK_ALL_STATES, times.ns);
		tk_json_number(&json, "total", times.total);
		tk_json_end_object(&json);
	}
	tk_json_end_array(&json);
	tk_json_close_report(&json);
}

enum row_kind {
	ROW_PROCESS,
	ROW_POOL,
	ROW_THREAD,
};

// Rows form a tree. Row 0 is above the processes, so 0 also ends a list.
struct row {
	enum row_kind kind;
	uint32_t thread; // The first that it holds.
	uint32_t threads;
	uint32_t depth;
	uint32_t parent;
	uint32_t first_child;
	uint32_t last_child;
	uint32_t next;
	struct times times;
};

struct outline {
	TK_ARRAY(struct row) rows;
	struct tk_map by_key;
};

// Finds or adds the row, and counts the thread in it.
static uint32_t count_in(struct outline *outline, uint32_t parent, enum row_kind kind, uint32_t key,
			 uint32_t thread, const struct times *times)
{
	uint32_t *slot = tk_map_slot(&outline->by_key, (uint64_t)(parent * 4 + kind) << 32 | key);
	if (*slot == TK_NONE) {
		*slot = (uint32_t)outline->rows.count;
		TK_PUSH(outline->rows, {.kind = kind,
					.thread = thread,
					.parent = parent,
					.depth = outline->rows.items[parent].depth + 1});
		struct row *above = &outline->rows.items[parent];
		*(above->last_child ? &outline->rows.items[above->last_child].next
				    : &above->first_child) = *slot;
		above->last_child = *slot;
	}
	struct row *row = &outline->rows.items[*slot];
	row->threads++;
	row->times.total += times->total;
	for (int state = 0; state < TK_STATE_COUNT; state++)
		row->times.ns[state] += times->ns[state];
	return *slot;
}

static void make_outline(struct outline *outline, const struct tk_result *result)
{
	TK_PUSH(outline->rows, {.depth = TK_NONE});
	for (uint32_t i = 0; i < result->profile->threads.count; i++) {
		const struct tk_thread *thread = &result->profile->threads.items[i];
		if (!result->selection->threads[i])
			continue;
		struct times times = times_of(result, i);
		uint32_t row = count_in(outline, 0, ROW_PROCESS, thread->process, i, &times);
		if (thread->pool.i)
			row = count_in(outline, row, ROW_POOL, thread->pool.i, i, &times);
		count_in(outline, row, ROW_THREAD, i, i, &times);
	}
}

static void add_row(struct tk_grid *grid, const struct tk_result *result, const struct row *row,
		    const char *lead)
{
	const struct tk_profile *profile = result->profile;
	const struct tk_thread *thread = &profile->threads.items[row->thread];
	const struct tk_process *process = &profile->processes.items[thread->process];
	const char *ink = row->kind == ROW_PROCESS ? TK_BOLD
			  : row->kind == ROW_POOL  ? TK_CYAN
						   : NULL;
	for (int state = 0; state < TK_STATE_COUNT; state++)
		tk_grid_add(grid, ink,
			    row->times.ns[state] ? tk_time_figure(row->times.ns[state]).text : "");
	struct tk_figure total =
		tk_amount_figure(profile, result->selection->value, row->times.total);
	tk_grid_add(grid, ink, tk_selection_ns_per_unit(result->selection) ? "" : total.text);

	if (row->kind == ROW_THREAD) {
		tk_grid_add(grid, ink,
			    thread->name.i ? tk_string(profile, thread->name) : "(unnamed)");
		tk_grid_lead(grid, lead);
		tk_grid_printf(grid, TK_FAINT, "tid:%" PRId64, thread->tid);
		tk_grid_printf(grid, TK_FAINT, "index:%u", row->thread);
		return;
	}
	if (row->kind == ROW_POOL) {
		tk_grid_add(grid, ink, tk_string(profile, thread->pool));
		tk_grid_lead(grid, lead);
		tk_grid_printf(grid, TK_FAINT, "pool of %u", row->threads);
	} else {
		tk_grid_add(grid, ink,
			    process->name.i ? tk_string(profile, process->name) : "(process)");
		tk_grid_printf(grid, TK_FAINT, "pid:%" PRId64, process->pid);
	}
	tk_grid_add(grid, NULL, "");
}

static uint32_t next_row(const struct row *rows, uint32_t at, bool descend)
{
	if (descend && rows[at].first_child)
		return rows[at].first_child;
	while (at && !rows[at].next)
		at = rows[at].parent;
	return rows[at].next;
}

static void put_outline(const struct tk_report *report, const struct tk_result *result,
			const struct outline *outline)
{
	static const struct tk_column columns[] = {
		{"Running"},
		{"Ready"},
		{"Blocked"},
		{"Idle"},
		{"Total"},
		{"Thread", TK_COLUMN_TEXT},
		{"", TK_COLUMN_LABEL},
		{"", TK_COLUMN_LABEL},
		{0},
	};
	TK_AUTO(grid) struct tk_grid grid = {.columns = columns};
	TK_AUTO(branches) struct tk_branches branches = {.style = report->style};
	const struct row *rows = outline->rows.items;
	// Where not all fit, a pool's own row stands for its workers.
	bool open_pools = outline->rows.count - 1 <= report->limit;
	size_t shown = 0;
	for (uint32_t at = rows[0].first_child; at && shown < report->limit; shown++) {
		add_row(&grid, result, &rows[at],
			tk_branches_lead(&branches, rows[at].depth, !rows[at].next));
		at = next_row(rows, at, open_pools || rows[at].kind != ROW_POOL);
	}
	tk_grid_put(report->out, &grid, report->style);
	struct tk_report cut = *report;
	cut.limit = (uint32_t)shown;
	tk_put_hidden_rows(&cut, outline->rows.count - 1, "row");
}

void tk_report_threads(const struct tk_report *report, const struct tk_result *result)
{
	if (report->json) {
		put_json(report, result);
		return;
	}
	struct outline outline = {0};
	make_outline(&outline, result);
	tk_put_heading(report, result, result->total);
	put_outline(report, result, &outline);
	free(outline.rows.items);
	tk_map_release(&outline.by_key);
}
