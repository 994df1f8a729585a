// --by: copies each group's stacks under a root of its own.
#include "analysis/groups.h"

#include "analysis/code_groups.h"
#include "analysis/transforms/stage.h"
#include "analysis/waits/wait_pieces.h"
#include "base/bits.h"
#include "base/map.h"

void tk_grouped_release(struct tk_grouped *grouped)
{
	free(grouped->parent.items);
	free(grouped->function.items);
	free(grouped->category.items);
	free(grouped->origin.items);
	free(grouped->thread_group);
	free(grouped->row_group);
	tk_by_products_release(&grouped->by_products);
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

// `rows` includes those of the stack table, which have no origin.
TK_INLINE void make_room(struct tk_grouped *out, size_t rows)
{
	TK_RESERVE(out->parent, rows);
	TK_RESERVE(out->function, rows);
	TK_RESERVE(out->category, rows);
	TK_RESERVE(out->origin, rows - out->table_rows);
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
	if (copier->pending.count)
		make_room(copier->out, copier->out->parent.count + copier->pending.count);
	while (copier->pending.count) {
		row = copier->pending.items[--copier->pending.count];
		copy = add_row(copier->out, copy, rows->function[row], rows->category[row], row);
		copier->copy_of[row] = copy;
	}
	return copy;
}

// Copies every row of a range, in a stack or not.
static void copy_range(struct copier *copier, uint32_t low, uint32_t end)
{
	struct tk_rows rows = copier->result->rows;
	struct tk_grouped *out = copier->out;
	for (uint32_t row = low; row < end; row++)
		if (TK_UNLIKELY(rows.parent[row] < low))
			copy_stack(copier, rows.parent[row]);
	uint32_t first = (uint32_t)out->parent.count, length = end - low, root = copier->root;
	make_room(out, (size_t)first + length);
	uint32_t *parents = out->parent.items + first, *copy_of = copier->copy_of;
	for (uint32_t at = 0; at < length; at++) {
		uint32_t parent = rows.parent[low + at];
		parents[at] = parent - low + first;
		if (TK_UNLIKELY(parent - low >= length))
			parents[at] = parent == TK_NONE ? root : copy_of[parent];
	}
	uint32_t *origins = out->origin.items + out->origin.count;
	for (uint32_t at = 0; at < length; at++) {
		origins[at] = low + at;
		copy_of[low + at] = first + at;
	}
	memcpy(out->function.items + first, rows.function + low, length * sizeof *rows.function);
	memcpy(out->category.items + first, rows.category + low, length * sizeof *rows.category);
	out->parent.count = out->function.count = out->category.count = first + length;
	out->origin.count += length;
}

// Where the leaves lie close together, two passes in the order of memory copy their stacks much
// sooner than a climb from each does.
static void copy_dense_stacks(struct copier *copier, const struct tk_leaf *leaves, size_t count)
{
	enum {
		MOST_ROWS_PER_LEAF = 16,
		MOST_ROWS_PER_LEAF_TO_COPY_ALL = 6,
	};
	uint32_t low = TK_NONE, end = 0;
	for (size_t i = 0; i < count; i++) {
		low = TK_MIN(low, leaves[i].row);
		end = TK_MAX(end, leaves[i].row + 1);
	}
	if (!count || (end - low) / MOST_ROWS_PER_LEAF > count)
		return;
	if ((end - low) / MOST_ROWS_PER_LEAF_TO_COPY_ALL <= count) {
		copy_range(copier, low, end);
		return;
	}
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
		make_room(copier->out, copier->out->parent.count + 1);
		copier->copy_of[row] =
			add_row(copier->out, parent, rows.function[row], rows.category[row], row);
	}
}

// Appends the leaves to `leaves`, under a new root, but for those whose stacks are gone. There must
// be room for them, and they may be in that room already.
static void append_group(struct copier *copier, uint32_t group, const struct tk_leaf *from,
			 size_t count, tk_leaves *leaves)
{
	const struct tk_result *result = copier->result;
	size_t first = leaves->count, kept = first;
	for (size_t i = 0; i < count; i++) {
		struct tk_leaf leaf = from[i];
		leaf.row = tk_result_row(result, leaf.stack);
		if (leaf.row != TK_NONE)
			leaves->items[kept++] = leaf;
	}
	leaves->count = kept;
	if (kept == first)
		return;
	make_room(copier->out, copier->out->parent.count + 1);
	copier->root =
		add_row(copier->out, TK_NONE, group, result->profile->default_category, TK_NONE);
	copy_dense_stacks(copier, leaves->items + first, kept - first);
	for (size_t i = first; i < kept; i++)
		leaves->items[i].row = copy_stack(copier, leaves->items[i].row);
}

// The same for the leaves that it has from `first` on.
static void copy_group(struct copier *copier, uint32_t group, tk_leaves *leaves, size_t first)
{
	size_t count = leaves->count - first;
	leaves->count = first;
	if (count)
		append_group(copier, group, leaves->items + first, count, leaves);
}

#define COPY_COLUMN(array, column, length) \
	((array).count = (length), memcpy((array).items, (column), (length) * sizeof *(column)))

// One pass over the samples gives both the groups and what the heading needs.
static tk_leaves group_weights_by_thread(struct copier *copier)
{
	members list = list_members(copier->result);
	TK_AUTO(free) uint32_t *threads = TK_NEW(uint32_t, list.count);
	TK_AUTO(free) size_t *thread_ends = TK_NEW(size_t, list.count);
	TK_AUTO(free) size_t *ends = TK_NEW(size_t, list.count);
	size_t count = 0;
	for (size_t i = 0; i < list.count; i++) {
		threads[i] = list.items[i].thread;
		if (i + 1 == list.count || list.items[i + 1].group != list.items[i].group)
			thread_ends[count++] = i + 1;
	}
	tk_leaves leaves = tk_sum_groups(copier->result->selection,
					 (struct tk_thread_groups){threads, thread_ends, count},
					 ends, &copier->out->by_products);
	leaves.count = 0;
	for (size_t i = 0, first = 0; i < count; first = ends[i++])
		if (ends[i] > first)
			append_group(copier, list.items[thread_ends[i] - 1].group,
				     leaves.items + first, ends[i] - first, &leaves);
	free(list.items);
	return leaves;
}

static tk_leaves group_by_thread(struct copier *copier, enum tk_measure measure)
{
	if (measure == TK_MEASURE_WEIGHT && copier->result->by != TK_BY_STATE)
		return group_weights_by_thread(copier);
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

enum {
	MOST_LARGE_GROUPS = 32, // A bit for each.
};

struct large_groups {
	uint32_t functions[MOST_LARGE_GROUPS];
	uint32_t count;
};

// A row's copies lie side by side, one for each of the large groups that has a leaf under it.
struct copies {
	uint32_t groups;
	uint32_t first;
};

TK_INLINE uint32_t copy_in_group(struct copies copies, uint32_t bit)
{
	return copies.first + tk_count_bits(copies.groups & (bit - 1));
}

// The groups with the most leaves. `bit_of` holds each group's number of leaves, which is replaced
// by its bit if it is one of those, and else by 0.
static struct large_groups pick_large_groups(uint32_t *bit_of, uint32_t functions)
{
	struct large_groups large = {0};
	for (uint32_t group = 0; group < functions; group++) {
		bool is_full = large.count == MOST_LARGE_GROUPS;
		if (bit_of[group] <= (is_full ? bit_of[large.functions[large.count - 1]] : 0))
			continue;
		uint32_t at = is_full ? large.count - 1 : large.count++;
		for (; at && bit_of[large.functions[at - 1]] < bit_of[group]; at--)
			large.functions[at] = large.functions[at - 1];
		large.functions[at] = group;
	}
	memset(bit_of, 0, functions * sizeof *bit_of);
	for (uint32_t i = 0; i < large.count; i++)
		bit_of[large.functions[i]] = 1U << i;
	return large;
}

// Copies the stacks of all the large groups at once, in two passes in the order of memory. A climb
// from each leaf would wait for memory at every row. `copies` has the groups of the leaves' own
// rows.
static void copy_large_groups(struct copier *copier, const struct large_groups *large,
			      struct copies *copies)
{
	struct tk_rows rows = copier->result->rows;
	struct tk_grouped *out = copier->out;
	size_t count = large->count;
	for (uint32_t row = rows.count; row--;) {
		count += tk_count_bits(copies[row].groups);
		if (rows.parent[row] != TK_NONE)
			copies[rows.parent[row]].groups |= copies[row].groups;
	}
	make_room(out, out->parent.count + count);
	struct copies roots = {UINT32_MAX, (uint32_t)out->parent.count};
	for (uint32_t i = 0; i < large->count; i++)
		add_row(out, TK_NONE, large->functions[i],
			copier->result->profile->default_category, TK_NONE);

	uint32_t *parents = out->parent.items, *functions = out->function.items;
	uint32_t *origins = out->origin.items, next = (uint32_t)out->parent.count;
	uint8_t *categories = out->category.items;
	for (uint32_t row = 0; row < rows.count; row++) {
		struct copies above =
			rows.parent[row] == TK_NONE ? roots : copies[rows.parent[row]];
		uint32_t function = rows.function[row];
		uint8_t category = rows.category[row];
		copies[row].first = next;
		for (uint32_t left = copies[row].groups; left; left &= left - 1, next++) {
			parents[next] = copy_in_group(above, left & -left);
			functions[next] = function;
			categories[next] = category;
			origins[next - rows.count] = row;
		}
	}
	out->parent.count = out->function.count = out->category.count = next;
	out->origin.count = next - rows.count;
}

static int compare_leaves(const void *a, const void *b)
{
	const struct tk_leaf *x = a, *y = b;
	if (x->row != y->row)
		return x->row < y->row ? -1 : 1;
	return (x->stack.i > y->stack.i) - (x->stack.i < y->stack.i);
}

// Each of `keyed` has its group in place of its row.
static void append_groups(struct copier *copier, tk_leaves keyed, tk_leaves *leaves)
{
	if (keyed.count)
		qsort(keyed.items, keyed.count, sizeof *keyed.items, compare_leaves);
	TK_RESERVE(*leaves, leaves->count + keyed.count);
	for (size_t first = 0, end = 0; first < keyed.count; first = end) {
		while (end < keyed.count && keyed.items[end].row == keyed.items[first].row)
			end++;
		append_group(copier, keyed.items[first].row, keyed.items + first, end - first,
			     leaves);
	}
	free(keyed.items);
}

static tk_leaves group_by_code(struct copier *copier, enum tk_measure measure)
{
	const struct tk_result *result = copier->result;
	// The heading needs the pass that sums the weights anyway, and it is cached.
	bool cached = measure == TK_MEASURE_WEIGHT;
	tk_leaves all =
		cached ? *tk_result_plain_sums(result) : tk_sum_stacks(result->selection, measure);
	uint32_t functions = tk_function_count(result->profile);
	TK_AUTO(free) uint32_t *bit_of = TK_NEW(uint32_t, functions);
	for (size_t i = 0; i < all.count; i++) {
		uint32_t row = tk_result_row(result, all.items[i].stack);
		if (row != TK_NONE)
			bit_of[result->row_group[row]]++;
	}
	struct large_groups large = pick_large_groups(bit_of, functions);

	TK_AUTO(free) struct copies *copies = TK_NEW(struct copies, result->rows.count);
	tk_leaves leaves = {0}, small = {0};
	TK_RESERVE(leaves, all.count);
	for (size_t i = 0; i < all.count; i++) {
		struct tk_leaf leaf = all.items[i];
		if ((leaf.row = tk_result_row(result, leaf.stack)) == TK_NONE)
			continue;
		uint32_t group = result->row_group[leaf.row];
		copies[leaf.row].groups |= bit_of[group];
		if (bit_of[group])
			leaves.items[leaves.count++] = leaf;
		else
			TK_PUSH(small, {group, leaf.stack, leaf.weight});
	}
	copy_large_groups(copier, &large, copies);
	for (size_t i = 0; i < leaves.count; i++) {
		uint32_t *row = &leaves.items[i].row;
		*row = copy_in_group(copies[*row], bit_of[result->row_group[*row]]);
	}
	append_groups(copier, small, &leaves);
	if (!cached)
		free(all.items);
	return leaves;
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
	grouped->table_rows = rows.count;
	// Growing the columns would copy them. A thread's stacks are mostly its own, while stacks
	// in different libraries share their callers.
	bool by_frame_key = result->by == TK_BY_LIBRARY || result->by == TK_BY_PACKAGE;
	make_room(grouped,
		  (by_frame_key ? 3 : 2) * (size_t)rows.count + result->profile->threads.count);
	COPY_COLUMN(grouped->parent, rows.parent, rows.count);
	COPY_COLUMN(grouped->function, rows.function, rows.count);
	COPY_COLUMN(grouped->category, rows.category, rows.count);
	if (by_frame_key)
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
