// Splits the cost of some functions by source line or by instruction.
#include "analysis/annotation.h"

// A hit, in a tree of hits.
struct node {
	struct tk_hit hit;
	uint32_t first_child;
	uint32_t next_sibling;
	uint32_t position; // In pre-order.
};

typedef TK_ARRAY(struct node) node_list;

// Gives, for each row, the node of the innermost hit in its stack.
static uint32_t *find_nodes(const struct tk_result *result, const bool *functions, node_list *nodes)
{
	const struct tk_rows *rows = &result->rows;
	uint32_t *innermost = TK_NEW(uint32_t, rows->count);
	for (uint32_t row = 0; row < rows->count; row++) {
		uint32_t parent = rows->parent[row], function = rows->function[row];
		innermost[row] = parent == TK_NONE ? TK_NONE : innermost[parent];
		tk_stack_id stack = tk_result_origin(result, row);
		if (function == TK_NONE || !functions[function] || stack.i == TK_NONE)
			continue;
		struct tk_hit hit = {.function = function,
				     .frame = tk_stack_frame(result->profile, stack),
				     .outer = innermost[row]};
		innermost[row] = (uint32_t)nodes->count;
		TK_PUSH(*nodes, {.hit = hit, .first_child = TK_NONE, .next_sibling = TK_NONE});
	}
	return innermost;
}

// Links the nodes that have samples, adds their totals to their callers', and returns the first
// root.
static uint32_t link_nodes(node_list *nodes, bool *sampled)
{
	uint32_t first_root = TK_NONE;
	for (uint32_t row = (uint32_t)nodes->count; row--;) {
		struct node *node = &nodes->items[row];
		if (!sampled[row])
			continue;
		uint32_t outer = node->hit.outer;
		uint32_t *first = outer == TK_NONE ? &first_root : &nodes->items[outer].first_child;
		node->next_sibling = *first;
		*first = row;
		if (outer != TK_NONE) {
			nodes->items[outer].hit.total += node->hit.total;
			sampled[outer] = true;
		}
	}
	return first_root;
}

static uint32_t next_in_pre_order(const node_list *nodes, uint32_t row)
{
	if (nodes->items[row].first_child != TK_NONE)
		return nodes->items[row].first_child;
	while (row != TK_NONE && nodes->items[row].next_sibling == TK_NONE)
		row = nodes->items[row].hit.outer;
	return row == TK_NONE ? TK_NONE : nodes->items[row].next_sibling;
}

tk_hits tk_result_hits(const struct tk_result *result, const bool *functions)
{
	node_list nodes = {0};
	TK_AUTO(free) uint32_t *innermost = find_nodes(result, functions, &nodes);
	tk_hits hits = {0};
	if (!nodes.count)
		return hits;

	TK_AUTO(free) bool *sampled = TK_NEW(bool, nodes.count);
	for (size_t i = 0; i < result->leaf_count; i++) {
		const struct tk_leaf *leaf = &result->leaves[i];
		uint32_t row = innermost[leaf->row], parent = result->rows.parent[leaf->row];
		if (row == TK_NONE)
			continue;
		sampled[row] = true;
		nodes.items[row].hit.total += leaf->weight;
		if (parent == TK_NONE || innermost[parent] != row)
			nodes.items[row].hit.self += leaf->weight;
	}

	for (uint32_t row = link_nodes(&nodes, sampled); row != TK_NONE;
	     row = next_in_pre_order(&nodes, row)) {
		struct tk_hit hit = nodes.items[row].hit;
		if (hit.outer != TK_NONE)
			hit.outer = nodes.items[hit.outer].position;
		nodes.items[row].position = (uint32_t)hits.count;
		TK_PUSH(hits, hit);
	}
	free(nodes.items);
	return hits;
}

struct tk_tally *tk_hits_tally(const tk_hits *hits, const uint32_t *keys, size_t key_count)
{
	struct tk_tally *tallies = TK_NEW(struct tk_tally, key_count);
	TK_AUTO(free) uint32_t *in_stack = TK_NEW(uint32_t, key_count);
	uint32_t last = TK_NONE;
	for (uint32_t row = 0; row < hits->count; row++) {
		const struct tk_hit *hit = &hits->items[row];
		for (; last != hit->outer; last = hits->items[last].outer)
			in_stack[keys[last]]--;
		if (!in_stack[keys[row]]++)
			tallies[keys[row]].total += hit->total;
		tallies[keys[row]].self += hit->self;
		last = row;
	}
	return tallies;
}
