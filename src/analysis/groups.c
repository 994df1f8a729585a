// --by: copies each group's stacks under a root of its own.
#include "analysis/groups.h"

#include "analysis/code_groups.h"
#include "analysis/transforms/stage.h"
#include "analysis/waits/wait_pieces.h"
#include "base/map.h"

void tk_grouped_release(struct tk_grouped *grouped)
{
	free(grouped->parent.items);
	free(grouped->function.items);
	free(grouped->category.items);
	free(grouped->origin.items);
	free(grouped->thread_group);
	free(grouped->row_group);
}

uint32_t tk_result_group(const struct tk_result *result, uint32_t thread, enum tk_state state)
{
	if (result->by == TK_BY_STATE)
		return tk_function_id(result->profile, TK_FUNCTION_STATE, state);
	return result->thread_group ? result->thread_group[thread] : TK_NONE;
}

static uint32_t wait_group(const struct tk_profile *profile, enum tk_state state,
			   const struct tk_wait *wait)
{
	if (state < TK_BLOCKED)
		return tk_function_id(profile, TK_FUNCTION_NO_OBJECT, TK_NO_OBJECT_AWAKE);
	return tk_wait_function(profile, wait ? wait->object : TK_NONE);
}

uint32_t tk_result_root(const struct tk_result *result, uint32_t thread, enum tk_state state,
			uint32_t row, int64_t time_ns)
{
	const struct tk_profile *profile = result->profile;
	if (result->by == TK_BY_WAIT)
		return wait_group(profile, state,
				  tk_wait_at(&profile->threads.items[thread], state, time_ns));
	return result->row_group ? tk_mapped(result->row_group, row)
				 : tk_result_group(result, thread, state);
}

static uint32_t *group_threads(const struct tk_profile *profile, enum tk_grouping by)
{
	uint32_t *groups = TK_NEW(uint32_t, profile->threads.count);
	TK_AUTO(map) struct tk_map first_with_name = {0};
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		const struct tk_thread *thread = &profile->threads.items[i];
		if (by == TK_BY_PROCESS) {
			groups[i] = tk_function_id(profile, TK_FUNCTION_PROCESS, thread->process);
		} else if (by == TK_BY_EXECUTABLE) {
			uint32_t *first = tk_map_slot(
				&first_with_name, profile->processes.items[thread->process].name.i);
			*first = *first == TK_NONE ? thread->process : *first;
			groups[i] = tk_function_id(profile, TK_FUNCTION_EXECUTABLE, *first);
		} else if (by == TK_BY_POOL && thread->pool.i) {
			uint32_t *first = tk_map_slot(&first_with_name, thread->pool.i);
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

static void make_room(struct tk_grouped *out, size_t rows)
{
	TK_RESERVE(out->parent, rows);
	TK_RESERVE(out->function, rows);
	TK_RESERVE(out->category, rows);
	TK_RESERVE(out->origin, rows);
}

// Returns the new row. make_room() has been called for it.
TK_INLINE uint32_t add_row(struct tk_grouped *out, uint32_t parent, uint32_t function,
			   uint8_t category, uint32_t origin)
{
	out->function.items[out->function.count++] = function;
	out->category.items[out->category.count++] = category;
	out->origin.items[out->origin.count++] = origin;
	out->parent.items[out->parent.count] = parent;
	return (uint32_t)out->parent.count++;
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

// Where the leaves lie close together, two passes in the order of memory copy their stacks much
// sooner than a climb from each does.
static void copy_dense_stacks(struct copier *copier, const struct tk_leaf *leaves, size_t count)
{
	enum {
		MOST_ROWS_PER_LEAF = 16,
	};
	uint32_t low = TK_NONE, end = 0;
	for (size_t i = 0; i < count; i++) {
		low = TK_MIN(low, leaves[i].row);
		end = TK_MAX(end, leaves[i].row + 1);
	}
	if (!count || (end - low) / MOST_ROWS_PER_LEAF > count)
		return;
	struct tk_rows rows = copier->result->rows;
	// The last entry stands for every row above the range.
	uint32_t length = end - low;
	TK_AUTO(free) bool *needed = TK_NEW(bool, length + 1);
	for (size_t i = 0; i < count; i++)
		needed[leaves[i].row - low] = true;
	for (uint32_t at = length; at--;)
		needed[TK_MIN(rows.parent[low + at] - low, length)] |= needed[at];
	for (uint32_t row = low; row < end; row++) {
		if (!needed[row - low])
			continue;
		uint32_t parent = rows.parent[row];
		parent = parent - low < length ? copier->copy_of[parent]
					       : copy_stack(copier, parent);
		copier->copy_of[row] =
			add_row(copier->out, parent, rows.function[row], rows.category[row], row);
	}
}

// Moves the leaves from `first` on under a new root, and drops those whose stacks are gone.
static void copy_group(struct copier *copier, uint32_t group, tk_leaves *leaves, size_t first)
{
	const struct tk_result *result = copier->result;
	size_t kept = first;
	for (size_t i = first; i < leaves->count; i++) {
		struct tk_leaf leaf = leaves->items[i];
		leaf.row = tk_result_row(result, leaf.stack);
		if (leaf.row != TK_NONE)
			leaves->items[kept++] = leaf;
	}
	leaves->count = kept;
	if (kept == first)
		return;
	make_room(copier->out, copier->out->parent.count + 1 + result->rows.count);
	copier->root =
		add_row(copier->out, TK_NONE, group, result->profile->default_category, TK_NONE);
	copy_dense_stacks(copier, leaves->items + first, kept - first);
	for (size_t i = first; i < kept; i++)
		leaves->items[i].row = copy_stack(copier, leaves->items[i].row);
}

#define COPY_COLUMN(array, column, length) \
	((array).count = (length), memcpy((array).items, (column), (length) * sizeof *(column)))

static tk_leaves group_by_thread(struct copier *copier, enum tk_measure measure)
{
	members list = list_members(copier->result);
	TK_AUTO(sums)
	struct tk_sums sums = {.selection = copier->result->selection, .measure = measure};
	tk_leaves leaves = {0};
	for (size_t i = 0; i < list.count; i++) {
		tk_sums_add(&sums, list.items[i].thread, list.items[i].states);
		if (i + 1 < list.count && list.items[i + 1].group == list.items[i].group)
			continue;
		size_t first = leaves.count;
		tk_sums_take(&sums, &leaves);
		copy_group(copier, list.items[i].group, &leaves, first);
	}
	free(list.items);
	return leaves;
}

static tk_leaves group_by_code(struct copier *copier, enum tk_measure measure)
{
	const struct tk_result *result = copier->result;
	// The heading needs the pass that sums the weights anyway, and it is cached.
	bool cached = measure == TK_MEASURE_WEIGHT;
	tk_leaves all =
		cached ? *tk_result_plain_sums(result) : tk_sum_stacks(result->selection, measure);
	tk_leaves leaves = {0};
	// A list of leaves for each group. Its links are indexes plus one, so that 0 ends it.
	uint32_t groups = tk_function_count(result->profile);
	TK_AUTO(free) uint32_t *head = TK_NEW(uint32_t, groups);
	TK_AUTO(free) uint32_t *next = TK_NEW(uint32_t, all.count);
	for (size_t i = all.count; i--;) {
		uint32_t row = tk_result_row(result, all.items[i].stack);
		if (row == TK_NONE)
			continue;
		next[i] = head[result->row_group[row]];
		head[result->row_group[row]] = (uint32_t)i + 1;
	}
	TK_RESERVE(leaves, all.count);
	for (uint32_t group = 0; group < groups; group++) {
		size_t first = leaves.count;
		for (uint32_t link = head[group]; link; link = next[link - 1])
			TK_PUSH(leaves, all.items[link - 1]);
		if (head[group])
			copy_group(copier, group, &leaves, first);
	}
	if (!cached)
		free(all.items);
	return leaves;
}

static int compare_leaves(const void *a, const void *b)
{
	const struct tk_leaf *x = a, *y = b;
	if (x->row != y->row)
		return x->row < y->row ? -1 : 1;
	return (x->stack.i > y->stack.i) - (x->stack.i < y->stack.i);
}

// The blocked and idle samples by object and stack, in that order. Each leaf's row is its object.
static tk_leaves sum_waits(const struct tk_selection *selection, enum tk_measure measure)
{
	tk_leaves sums = {0};
	TK_AUTO(map) struct tk_map known = {0};
	for (uint32_t thread = 0; thread < selection->profile->threads.count; thread++) {
		struct tk_wait_pieces pieces = tk_wait_pieces(selection, thread);
		pieces.pieces.states &= TK_ASLEEP_STATES;
		const struct tk_wait *wait;
		for (struct tk_piece piece; tk_wait_pieces_next(&pieces, &piece, &wait);) {
			if (piece.sample.stack.i == TK_NONE || !piece.weight)
				continue;
			uint32_t object = wait ? wait->object : TK_NONE;
			uint32_t *row =
				tk_map_slot(&known, (uint64_t)object << 32 | piece.sample.stack.i);
			if (*row >= sums.count) {
				*row = (uint32_t)sums.count;
				TK_PUSH(sums, {object, piece.sample.stack});
			}
			sums.items[*row].weight +=
				measure == TK_MEASURE_WEIGHT
					? piece.weight
					: tk_piece_variance(selection, &piece,
							    pieces.pieces.samples);
		}
	}
	if (sums.count)
		qsort(sums.items, sums.count, sizeof *sums.items, compare_leaves);
	return sums;
}

static tk_leaves group_by_wait(struct copier *copier, enum tk_measure measure)
{
	const struct tk_selection *selection = copier->result->selection;
	const struct tk_profile *profile = selection->profile;
	TK_AUTO(sums) struct tk_sums awake = {.selection = selection, .measure = measure};
	for (uint32_t thread = 0; thread < profile->threads.count; thread++)
		tk_sums_add(&awake, thread, ~TK_ASLEEP_STATES);
	tk_leaves leaves = {0}, waits = sum_waits(selection, measure);
	tk_sums_take(&awake, &leaves);
	copy_group(copier, wait_group(profile, TK_RUNNING, NULL), &leaves, 0);
	for (size_t i = 0; i < waits.count;) {
		size_t first = leaves.count;
		uint32_t object = waits.items[i].row;
		for (; i < waits.count && waits.items[i].row == object; i++)
			TK_PUSH(leaves, waits.items[i]);
		copy_group(copier, tk_wait_function(profile, object), &leaves, first);
	}
	free(waits.items);
	return leaves;
}

tk_leaves tk_group(struct tk_result *result, enum tk_measure measure, struct tk_grouped *grouped)
{
	struct tk_rows rows = result->rows;
	// Pages that stay unused cost nothing, and growing the columns would.
	make_room(grouped, 3 * (size_t)rows.count + 1);
	COPY_COLUMN(grouped->parent, rows.parent, rows.count);
	COPY_COLUMN(grouped->function, rows.function, rows.count);
	COPY_COLUMN(grouped->category, rows.category, rows.count);
	if (result->by == TK_BY_LIBRARY || result->by == TK_BY_PACKAGE)
		result->row_group = grouped->row_group =
			tk_code_groups(result->profile, rows.parent, result->by);
	else if (result->by != TK_BY_WAIT)
		result->thread_group = grouped->thread_group =
			group_threads(result->profile, result->by);

	TK_AUTO(free) uint32_t *copy_of = TK_NEW(uint32_t, rows.count);
	struct copier copier = {.result = result, .out = grouped, .copy_of = copy_of};
	tk_leaves leaves = result->by == TK_BY_WAIT ? group_by_wait(&copier, measure)
			   : result->row_group      ? group_by_code(&copier, measure)
						    : group_by_thread(&copier, measure);
	free(copier.pending.items);

	result->rows = (struct tk_rows){grouped->parent.items, grouped->function.items,
					grouped->category.items, (uint32_t)grouped->parent.count};
	result->origin = grouped->origin.items;
	return leaves;
}
