// --collapse-cycles. Reads each stack from its root, and whenever the frames so far end with one
// sequence twice, takes the second away. What remains has no repeat anywhere.
//
// The rows are walked depth first, with the frames so far in an array. Short sequences are tried
// one by one. A long one must end where the last WINDOW frames were seen before, which in a stack
// without repeats is rare, and those places are kept in a hash table.
#include "analysis/transforms/transforms.h"
#include "base/hash.h"

enum {
	WINDOW = 32,
	BUCKETS = 1 << 16,
};

#define HASH_BASE 0x9e3779b97f4a7c15

struct step {
	uint32_t row;
	uint32_t function;
	uint64_t hash;        // Of the functions up to here, as a polynomial in HASH_BASE.
	uint64_t power;       // HASH_BASE to the power of this step's index.
	uint32_t same_bucket; // The step before whose window hashes alike, or 0.
};

struct walk {
	struct tk_rows rows;
	uint32_t *parent;
	uint32_t *map;
	TK_ARRAY(struct step) steps; // The first is above the root.
	uint32_t *buckets;
};

static uint64_t hash_of(const struct step *steps, size_t last, size_t length)
{
	return steps[last].hash - steps[last - length].hash * steps[length].power;
}

static uint32_t *bucket_of(const struct walk *walk, size_t last)
{
	return &walk->buckets[tk_hash_u64(hash_of(walk->steps.items, last, WINDOW)) % BUCKETS];
}

static void push(struct walk *walk, uint32_t row)
{
	size_t last = walk->steps.count;
	struct step before = walk->steps.items[last - 1];
	uint32_t function = walk->rows.function[row];
	TK_PUSH(walk->steps, {row, function, before.hash * HASH_BASE + tk_hash_u64(function + 1),
			      before.power * HASH_BASE});
	if (last < WINDOW)
		return;
	uint32_t *bucket = bucket_of(walk, last);
	walk->steps.items[last].same_bucket = *bucket;
	*bucket = (uint32_t)last;
}

static void pop(struct walk *walk)
{
	size_t last = --walk->steps.count;
	if (last >= WINDOW)
		*bucket_of(walk, last) = walk->steps.items[last].same_bucket;
}

static bool repeats(const struct step *steps, size_t last, size_t length)
{
	size_t same = 0;
	while (same < length && steps[last - same].function == steps[last - length - same].function)
		same++;
	return same == length;
}

// The length of the sequence that the steps end with twice, or 0.
static size_t find_repeat(const struct walk *walk)
{
	const struct step *steps = walk->steps.items;
	size_t last = walk->steps.count - 1, longest = last / 2;
	for (size_t length = 1; length <= TK_MIN(longest, (size_t)WINDOW); length++)
		if (repeats(steps, last, length))
			return length;
	for (size_t seen = steps[last].same_bucket; seen && last - seen <= longest;
	     seen = steps[seen].same_bucket) {
		size_t length = last - seen;
		if (hash_of(steps, last, length) == hash_of(steps, seen, length) &&
		    repeats(steps, last, length))
			return length;
	}
	return 0;
}

static uint32_t top(const struct walk *walk)
{
	return walk->steps.items[walk->steps.count - 1].row;
}

static void enter(struct walk *walk, uint32_t row)
{
	walk->parent[row] = top(walk);
	push(walk, row);
	for (size_t length = find_repeat(walk); length; length--)
		pop(walk);
	walk->map[row] = top(walk);
}

// Puts the steps back as they were before the row was entered.
static void leave(struct walk *walk, uint32_t row)
{
	if (walk->map[row] == row) {
		pop(walk);
		return;
	}
	size_t first = walk->steps.count, end = first;
	for (uint32_t taken = walk->parent[row]; taken != walk->map[row];
	     taken = walk->parent[taken])
		end++;
	uint32_t taken = walk->parent[row];
	for (size_t i = end; i-- > first; taken = walk->parent[taken])
		walk->steps.items[i].row = taken;
	for (size_t i = first; i < end; i++)
		push(walk, walk->steps.items[i].row);
}

// Each row's first child and next sibling. The roots are siblings, and row 0 is the first.
static void link_rows(struct tk_rows rows, uint32_t *child, uint32_t *sibling)
{
	memset(child, 0xff, rows.count * sizeof *child);
	uint32_t root = TK_NONE;
	for (uint32_t row = rows.count; row--;) {
		uint32_t *first = rows.parent[row] == TK_NONE ? &root : &child[rows.parent[row]];
		sibling[row] = *first;
		*first = row;
	}
}

void tk_collapse_cycles(struct tk_stage *stage)
{
	TK_AUTO(free) uint32_t *child = tk_stage_new_map(stage);
	TK_AUTO(free) uint32_t *sibling = tk_stage_new_map(stage);
	link_rows(stage->rows, child, sibling);
	TK_AUTO(free) uint32_t *buckets = TK_NEW(uint32_t, BUCKETS);
	struct walk walk = {
		.rows = stage->rows,
		.parent = tk_stage_new_map(stage),
		.map = tk_stage_new_map(stage),
		.buckets = buckets,
	};
	TK_PUSH(walk.steps, {.row = TK_NONE, .power = 1});

	for (uint32_t row = walk.rows.count ? 0 : TK_NONE; row != TK_NONE;) {
		enter(&walk, row);
		uint32_t next = child[row];
		for (; next == TK_NONE && row != TK_NONE; row = walk.rows.parent[row]) {
			leave(&walk, row);
			next = sibling[row];
		}
		row = next;
	}
	free(walk.steps.items);
	free(stage->parent);
	stage->rows.parent = stage->parent = walk.parent;
	tk_stage_move(stage, walk.map);
}
