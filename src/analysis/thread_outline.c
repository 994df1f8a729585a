// A result's processes, pools and threads as a tree, with the time of each.
#include "analysis/thread_outline.h"

#include <math.h>

#include "analysis/process_tree.h"
#include "base/map.h"
#include "profile/process_labels.h"

static uint32_t add_row(tk_outline *outline, struct tk_outline_row row)
{
	row.thread = TK_NONE;
	TK_PUSH(*outline, row);
	return (uint32_t)outline->count - 1;
}

static void count_thread(struct tk_outline_row *row, uint32_t thread,
			 const struct tk_thread_totals *times, const struct tk_mode_times *modes)
{
	row->has_modes = modes;
	row->modes.user_ns += modes ? modes[thread].user_ns : 0;
	row->modes.kernel_ns += modes ? modes[thread].kernel_ns : 0;
	row->thread = TK_MIN(row->thread, thread);
	row->threads++;
	row->times.total += times->total;
	for (int state = 0; state < TK_STATE_COUNT; state++)
		row->times.ns[state] += times->ns[state];
}

// Gives each process's row, or 0. One with no thread is listed unless --threads chose among them.
static uint32_t *add_processes(tk_outline *outline, const struct tk_result *result)
{
	const struct tk_profile *profile = result->profile;
	uint32_t *rows = TK_NEW(uint32_t, profile->processes.count);
	bool all = true;
	for (size_t i = 0; i < profile->threads.count; i++) {
		rows[profile->threads.items[i].process] |= result->selection->threads[i];
		all &= result->selection->threads[i];
	}
	for (uint32_t i = 0; i < profile->processes.count; i++)
		if (all || rows[i])
			rows[i] = add_row(outline,
					  (struct tk_outline_row){TK_OUTLINE_PROCESS,
								  tk_process_label(profile, i), i});
	return rows;
}

static void add_threads(tk_outline *outline, const struct tk_result *result,
			const uint32_t *process_rows)
{
	const struct tk_profile *profile = result->profile;
	TK_AUTO(map) struct tk_map pool_rows = {0};
	TK_AUTO(free) struct tk_mode_times *modes = tk_find_mode_times(result);
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		const struct tk_thread *thread = &profile->threads.items[i];
		if (!result->selection->threads[i])
			continue;
		struct tk_thread_totals times = tk_thread_totals(result->selection, result, i);
		uint32_t row = process_rows[thread->process];
		count_thread(&outline->items[row], i, &times, modes);
		if (thread->pool.i) {
			uint32_t *pool =
				tk_map_slot(&pool_rows, (uint64_t)row << 32 | thread->pool.i);
			if (*pool == TK_NONE)
				*pool = add_row(outline, (struct tk_outline_row){
								 TK_OUTLINE_POOL,
								 tk_string(profile, thread->pool),
								 thread->process, .parent = row});
			row = *pool;
			count_thread(&outline->items[row], i, &times, modes);
		}
		row = add_row(outline, (struct tk_outline_row){TK_OUTLINE_THREAD,
							       tk_string(profile, thread->name),
							       thread->process, .parent = row});
		count_thread(&outline->items[row], i, &times, modes);
	}
}

struct rank {
	bool is_process;
	double amount;
	const char *name;
	uint32_t row;
};

static int compare_ranks(const void *a, const void *b)
{
	const struct rank *x = a, *y = b;
	if (x->is_process != y->is_process)
		return x->is_process - y->is_process;
	if (x->amount != y->amount)
		return x->amount > y->amount ? -1 : 1;
	int order = strcmp(x->name, y->name);
	return order ? order : (x->row > y->row) - (x->row < y->row);
}

static struct rank rank_of(const struct tk_profile *profile, const tk_outline *outline,
			   uint32_t index, enum tk_thread_order order)
{
	const struct tk_outline_row *row = &outline->items[index];
	struct rank rank = {row->kind == TK_OUTLINE_PROCESS, .name = "", .row = index};
	if (order < TK_THREADS_BY_TOTAL)
		rank.amount = row->times.ns[order];
	else if (order == TK_THREADS_BY_TOTAL)
		rank.amount = row->times.total;
	else if (order == TK_THREADS_BY_NAME)
		rank.name = row->name;
	else if (rank.is_process && !profile->processes.items[row->process].pid)
		rank.amount = -INFINITY; // It holds the time that belongs to no process.
	else if (rank.is_process)
		rank.amount = -(double)profile->processes.items[row->process].start_ns;
	return rank;
}

static tk_outline sort_and_link(const struct tk_profile *profile, const tk_outline *outline,
				enum tk_thread_order order)
{
	uint32_t count = (uint32_t)outline->count;
	TK_AUTO(free) struct rank *ranks = TK_NEW(struct rank, count);
	for (uint32_t i = 1; i < count; i++)
		ranks[i] = rank_of(profile, outline, i, order);
	qsort(ranks + 1, count - 1, sizeof *ranks, compare_ranks);
	TK_AUTO(free) uint32_t *moved_to = TK_NEW(uint32_t, count);
	tk_outline sorted = {0};
	for (uint32_t i = 0; i < count; i++) {
		moved_to[ranks[i].row] = i;
		TK_PUSH(sorted, outline->items[ranks[i].row]);
	}
	for (uint32_t i = count; i-- > 1;) {
		struct tk_outline_row *row = &sorted.items[i];
		row->parent = moved_to[row->parent];
		row->next = sorted.items[row->parent].first_child;
		sorted.items[row->parent].first_child = i;
	}
	return sorted;
}

tk_outline tk_make_outline(const struct tk_result *result, enum tk_thread_order order)
{
	const struct tk_profile *profile = result->profile;
	tk_outline outline = {0};
	add_row(&outline, (struct tk_outline_row){.name = ""});
	TK_AUTO(free) uint32_t *process_rows = add_processes(&outline, result);
	add_threads(&outline, result, process_rows);
	if (order == TK_THREADS_BY_START) {
		TK_AUTO(free) uint32_t *parents = tk_find_parent_processes(profile);
		for (size_t i = 0; i < profile->processes.count; i++)
			if (process_rows[i] && parents[i] != TK_NONE)
				outline.items[process_rows[i]].parent = process_rows[parents[i]];
	}
	tk_outline sorted = sort_and_link(profile, &outline, order);
	free(outline.items);
	return sorted;
}
