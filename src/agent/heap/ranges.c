// A treap in one array, whose nodes refer to each other by index. Index 0 is none.
#include "agent/heap/ranges.h"

#include <string.h>

#include "agent/heap/gaps.h"
#include "agent/system/memory.h"

enum {
	FIRST_CAPACITY = 512,
};

struct node {
	struct tk_heap_range range;
	uint32_t left;
	uint32_t right;
};

static struct node *nodes;
static uint32_t capacity, last_made, root;
static uint32_t first_spare; // Linked through `left`.

static uint64_t priority(uint32_t node)
{
	return tk_next_random(&(uint64_t){node});
}

static uint32_t take_node(void)
{
	uint32_t spare = first_spare;
	if (spare) {
		first_spare = nodes[spare].left;
		return spare;
	}
	if (last_made + 1 >= capacity) {
		uint32_t larger = capacity ? 2 * capacity : FIRST_CAPACITY;
		struct node *moved = larger ? tk_memory_map(larger * sizeof *nodes) : NULL;
		if (!moved)
			return 0;
		// A child of fork may find the two at any stage, so neither gets ahead of the
		// memory.
		struct node *old = nodes;
		size_t old_bytes = capacity * sizeof *nodes;
		nodes = old ? memcpy(moved, old, old_bytes) : moved;
		atomic_signal_fence(memory_order_seq_cst);
		capacity = larger;
		if (old)
			tk_memory_unmap(old, old_bytes);
	}
	return ++last_made;
}

static uint32_t *child_towards(uint32_t node, uintptr_t address)
{
	return address < nodes[node].range.start ? &nodes[node].left : &nodes[node].right;
}

bool tk_ranges_add(struct tk_heap_range range)
{
	uint32_t added = take_node();
	if (!added)
		return false;
	nodes[added].range = range;
	uint32_t *link = &root;
	while (*link && priority(*link) > priority(added))
		link = child_towards(*link, range.start);
	// The subtree that was there is split between the new node's two sides.
	uint32_t *lower = &nodes[added].left, *higher = &nodes[added].right;
	for (uint32_t node = *link; node;) {
		uint32_t **side = nodes[node].range.start < range.start ? &lower : &higher;
		**side = node;
		*side = child_towards(node, range.start);
		node = **side;
	}
	*lower = *higher = 0;
	*link = added;
	return true;
}

static uint32_t find_next(uintptr_t address)
{
	uint32_t found = 0;
	for (uint32_t node = root; node;) {
		bool ends_after = nodes[node].range.end > address;
		found = ends_after ? node : found;
		node = ends_after ? nodes[node].left : nodes[node].right;
	}
	return found;
}

bool tk_ranges_next(uintptr_t address, struct tk_heap_range *out)
{
	uint32_t node = find_next(address);
	if (node)
		*out = nodes[node].range;
	return node;
}

static void remove_node(uint32_t removed)
{
	uint32_t *link = &root;
	while (*link != removed)
		link = child_towards(*link, nodes[removed].range.start);
	uint32_t lower = nodes[removed].left, higher = nodes[removed].right;
	while (lower && higher) {
		bool lower_is_on_top = priority(lower) > priority(higher);
		*link = lower_is_on_top ? lower : higher;
		link = lower_is_on_top ? &nodes[lower].right : &nodes[higher].left;
		*(lower_is_on_top ? &lower : &higher) = *link;
	}
	*link = lower | higher;
	nodes[removed].left = first_spare;
	first_spare = removed;
}

uintptr_t tk_ranges_remove(uintptr_t start, uintptr_t end)
{
	uint32_t node = find_next(start);
	struct tk_heap_range upper = nodes[node].range;
	if (start > upper.start) {
		nodes[node].range.end = start;
		upper.start = end;
		return end == upper.end || tk_ranges_add(upper) ? end : upper.end;
	}
	if (end < upper.end)
		nodes[node].range.start = end;
	else
		remove_node(node);
	return end;
}

void tk_ranges_clear(void)
{
	last_made = root = first_spare = 0;
}
