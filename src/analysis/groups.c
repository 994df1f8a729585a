// --by: copies each group's stacks under a root of its own.
#include "analysis/groups.h"

#include "base/map.h"

void tk_grouped_release(struct tk_grouped *grouped)
{
	free(grouped->parent.items);
	free(grouped->function.items);
	free(grouped->category.items);
	free(grouped->origin.items);
	free(grouped->thread_group);
}

uint32_t tk_result_group(const struct tk_result *result, uint32_t thread, enum tk_state state)
{
	if (result->by == TK_BY_STATE)
		return tk_function_id(result->profile, TK_FUNCTION_STATE, state);
	return result->by ? result->thread_group[thread] : TK_NONE;
}

static uint32_t *group_threads(const struct tk_profile *profile, enum tk_grouping by)
{
	uint32_t *groups = TK_NEW(uint32_t, profile->threads.count);
	TK_AUTO(map) struct tk_map first_of_pool = {0};
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		const struct tk_thread *thread = &profile->threads.items[i];
		if (by == TK_BY_PROCESS) {
			groups[i] = tk_function_id(profile, TK_FUNCTION_PROCESS, thread->process);
		} else if (by == TK_BY_POOL && thread->pool.i) {
			uint32_t *first = tk_map_slot(&first_of_pool, thread->pool.i);
			*first = TK_MIN(*first, i);
			groups[i] = tk_function_id(profile, TK_FUNCTION_POOL, *first);
		} else {
			groups[i] = tk_function_id(profile, TK_FUNCTION_THREAD, i);
		}
	}
	return groups;
}

// Some of one thread's samples, which go under one root.
struct member {
	uint32_t group;
	uint32_t thread;
	uint32_t states;
};

typedef TK_ARRAY(struct member) members;

static int compare_members(const void *a, const void *b)
{
	const struct member *x = a, *y = b;
	if (x->group != y->group)
		return x->group < y->group ? -1 : 1;
	return (x->thread > y->thread) - (x->thread < y->thread);
}

static members list_members(const struct tk_result *result)
{
	members list = {0};
	for (uint32_t thread = 0; thread < result->profile->threads.count; thread++) {
		if (result->by != TK_BY_STATE)
			TK_PUSH(list, {result->thread_group[thread], thread, TK_ALL_STATES});
		for (int state = 0; result->by == TK_BY_STATE && state < TK_STATE_COUNT; state++)
			if (result->selection->states >> state & 1)
				TK_PUSH(list, {tk_result_group(result, thread, state), thread,
					       1U << state});
	}
	if (list.count)
		qsort(list.items, list.count, sizeof *list.items, compare_members);
	return list;
}

struct copier {
	const struct tk_result *result;
	struct tk_grouped *out;
	uint32_t root;
	uint32_t *copy_of; // Of this group only if it is after the root.
	TK_ARRAY(uint32_t) pending;
};

static uint32_t add_row(struct tk_grouped *out, uint32_t parent, uint32_t function,
			uint8_t category, uint32_t origin)
{
	TK_PUSH(out->parent, parent);
	TK_PUSH(out->function, function);
	TK_PUSH(out->category, category);
	TK_PUSH(out->origin, origin);
	return (uint32_t)out->parent.count - 1;
}

static uint32_t copy_stack(struct copier *copier, uint32_t row)
{
	const struct tk_rows *rows = &copier->result->rows;
	for (; row != TK_NONE && copier->copy_of[row] <= copier->root; row = rows->parent[row])
		TK_PUSH(copier->pending, row);
	uint32_t copy = row == TK_NONE ? copier->root : copier->copy_of[row];
	while (copier->pending.count) {
		row = copier->pending.items[--copier->pending.count];
		copy = add_row(copier->out, copy, rows->function[row], rows->category[row], row);
		copier->copy_of[row] = copy;
	}
	return copy;
}

// Moves the leaves from `first` on under a new root, and drops those whose stacks are gone.
static void copy_group(struct copier *copier, uint32_t group, tk_leaves *leaves, size_t first)
{
	const struct tk_result *result = copier->result;
	copier->root =
		add_row(copier->out, TK_NONE, group, result->profile->default_category, TK_NONE);
	size_t kept = first;
	for (size_t i = first; i < leaves->count; i++) {
		struct tk_leaf leaf = leaves->items[i];
		uint32_t row = tk_result_row(result, leaf.stack);
		if (row != TK_NONE)
			leaves->items[kept++] =
				(struct tk_leaf){copy_stack(copier, row), leaf.stack, leaf.weight};
	}
	leaves->count = kept;
}

#define COPY_COLUMN(array, column, length)                                      \
	do {                                                                    \
		TK_RESERVE(array, (size_t)(length) + 1);                        \
		for (; (array).count < (length); (array).count++)               \
			(array).items[(array).count] = (column)[(array).count]; \
	} while (0)

tk_leaves tk_group(struct tk_result *result, enum tk_measure measure, struct tk_grouped *grouped)
{
	struct tk_rows rows = result->rows;
	COPY_COLUMN(grouped->parent, rows.parent, rows.count);
	COPY_COLUMN(grouped->function, rows.function, rows.count);
	COPY_COLUMN(grouped->category, rows.category, rows.count);
	result->thread_group = grouped->thread_group = group_threads(result->profile, result->by);

	members list = list_members(result);
	TK_AUTO(sums) struct tk_sums sums = {.selection = result->selection, .measure = measure};
	TK_AUTO(free) uint32_t *copy_of = TK_NEW(uint32_t, rows.count);
	struct copier copier = {.result = result, .out = grouped, .copy_of = copy_of};
	tk_leaves leaves = {0};
	for (size_t i = 0; i < list.count; i++) {
		tk_sums_add(&sums, list.items[i].thread, list.items[i].states);
		if (i + 1 < list.count && list.items[i + 1].group == list.items[i].group)
			continue;
		size_t first = leaves.count;
		tk_sums_take(&sums, &leaves);
		copy_group(&copier, list.items[i].group, &leaves, first);
	}
	free(copier.pending.items);
	free(list.items);

	result->rows = (struct tk_rows){grouped->parent.items, grouped->function.items,
					grouped->category.items, (uint32_t)grouped->parent.count};
	result->origin = grouped->origin.items;
	return leaves;
}
