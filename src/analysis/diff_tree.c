// The difference tree. Each side has one call tree for each measure, and a node of the difference
// tree holds the nodes of those trees that have its path.
#include <math.h>

#include "analysis/diff_internal.h"

struct member {
	struct tk_tree *tree;
	struct tk_diff_source source;
	uint32_t node;
	uint32_t next; // 0 ends the list.
};

struct node {
	struct tk_diff_entry entry;
	const char *name;
	uint32_t members;
	struct tk_children children; // `first` is 0 until they are made.
};

struct tk_diff_tree {
	TK_ARRAY(struct tk_tree *) trees;
	struct tk_family totals;
	TK_ARRAY(struct node) nodes;
	TK_ARRAY(struct member) members;
	uint32_t *child_of_function; // While a node's children are made; otherwise all 0.
	struct tk_arena arena;
};

void tk_diff_tree_destroy(struct tk_diff_tree *tree)
{
	if (!tree)
		return;
	for (size_t i = 0; i < tree->trees.count; i++)
		tk_tree_destroy(tree->trees.items[i]);
	free(tree->trees.items);
	free(tree->nodes.items);
	free(tree->members.items);
	free(tree->child_of_function);
	tk_arena_release(&tree->arena);
	free(tree);
}

// The tree is never built whole, so this counts the most nodes that it can have.
static void count_nodes(struct tk_diff *diff, enum tk_side side, bool inverted)
{
	const struct tk_result *result = tk_diff_result(diff, side);
	TK_AUTO(free) uint32_t *depth = TK_NEW(uint32_t, result->rows.count);
	for (uint32_t row = 0; row < result->rows.count; row++) {
		uint32_t parent = result->rows.parent[row];
		depth[row] = 1 + (parent == TK_NONE ? 0 : depth[parent]);
	}
	double frames = 0;
	for (size_t i = 0; i < result->leaf_count; i++) {
		struct tk_leaf leaf = result->leaves[i];
		frames += depth[leaf.row];
		diff->tree->totals.shares +=
			depth[leaf.row] * tk_diff_mean_share(diff, side, leaf.weight);
	}
	diff->tree->totals.members += inverted ? frames : fmin(frames, result->rows.count);
}

static uint32_t add_member(struct tk_diff *diff, struct member member)
{
	TK_PUSH(diff->tree->members, member);
	return (uint32_t)diff->tree->members.count - 1;
}

static void start_tree(struct tk_diff *diff)
{
	if (diff->tree)
		return;
	diff->tree = TK_NEW(struct tk_diff_tree, 1);
	const struct tk_result *later = tk_diff_result(diff, TK_AFTER);
	struct tk_diff_sums sums = {.profile = later->profile,
				    .category = later->profile->default_category};
	uint32_t members = add_member(diff, (struct member){0});
	bool has_children = false;
	for (int side = 0; side < TK_SIDES; side++) {
		count_nodes(diff, side, later->invert);
		sums.total[side] = diff->comparison.whole[side];
		has_children |= tk_diff_result(diff, side)->leaf_count > 0;
		for (uint32_t measure = 0; measure < diff->sides[side].results.count; measure++) {
			struct tk_tree *tree = tk_tree_create(
				diff->sides[side].results.items[measure], later->invert);
			TK_PUSH(diff->tree->trees, tree);
			members = add_member(
				diff, (struct member){tree, {side, measure}, TK_TREE_TOP, members});
		}
	}
	diff->tree->child_of_function = TK_NEW(uint32_t, diff->matching.count);
	struct tk_family alone = {1, 1};
	struct node top = {tk_diff_judge(diff, TK_NONE, &sums, alone, alone), .members = members};
	top.entry.parent = top.entry.depth = TK_NONE;
	top.entry.has_children = has_children;
	TK_PUSH(diff->tree->nodes, top);
}

static void adopt_children(struct tk_diff *diff, struct member member)
{
	struct tk_tree *tree = member.tree;
	struct tk_children children = tk_tree_children(tree, member.node);
	for (member.node = children.first; children.count--; member.node++) {
		uint32_t function = diff->matching.common[member.source.side]
							 [tk_tree_node(tree, member.node).function];
		uint32_t *slot = &diff->tree->child_of_function[function];
		if (!*slot) {
			*slot = (uint32_t)diff->tree->nodes.count;
			TK_PUSH(diff->tree->nodes, {.entry.function = function});
		}
		member.next = diff->tree->nodes.items[*slot].members;
		diff->tree->nodes.items[*slot].members = add_member(diff, member);
	}
}

static void judge_node(struct tk_diff *diff, struct node *node, uint32_t parent)
{
	const struct tk_profile *later = diff->matching.profiles[TK_AFTER];
	struct tk_diff_sums sums = {0};
	bool has_children = false;
	for (uint32_t i = node->members; i; i = diff->tree->members.items[i].next) {
		struct member member = diff->tree->members.items[i];
		struct tk_node own = tk_tree_node(member.tree, member.node);
		tk_diff_add_cost(diff, &diff->tree->arena, member.source,
				 (struct tk_cost){own.function, own.category, own.total, own.self},
				 &sums);
		has_children |= own.has_children;
	}
	if (!sums.profile) { // Its weights cancel out.
		sums.profile = later;
		sums.category = later->default_category;
	}
	struct tk_family selves = {diff->tree->totals.members, 1};
	node->entry = tk_diff_judge(diff, node->entry.function, &sums, selves, diff->tree->totals);
	node->entry.parent = parent;
	node->entry.depth = diff->tree->nodes.items[parent].entry.depth + 1;
	node->entry.has_children = has_children;
	node->name = tk_diff_function(diff, node->entry.function).name;
}

static int compare_nodes(const void *a, const void *b)
{
	const struct node *x = a, *y = b;
	int order = tk_compare_changes(&x->entry.total, &y->entry.total);
	order = order ? order : strcmp(x->name, y->name);
	return order ? order : x->entry.function < y->entry.function ? -1 : 1;
}

struct tk_children tk_diff_children(struct tk_diff *diff, uint32_t node)
{
	start_tree(diff);
	const struct node *parent = &diff->tree->nodes.items[node];
	if (parent->children.first || !parent->entry.has_children)
		return parent->children;

	uint32_t first = (uint32_t)diff->tree->nodes.count;
	for (uint32_t i = parent->members; i; i = diff->tree->members.items[i].next)
		adopt_children(diff, diff->tree->members.items[i]);
	struct tk_children children = {first, (uint32_t)diff->tree->nodes.count - first};
	for (size_t i = first; i < diff->tree->nodes.count; i++) {
		diff->tree->child_of_function[diff->tree->nodes.items[i].entry.function] = 0;
		judge_node(diff, &diff->tree->nodes.items[i], node);
	}
	qsort(diff->tree->nodes.items + first, children.count, sizeof(struct node), compare_nodes);
	return diff->tree->nodes.items[node].children = children;
}

struct tk_diff_entry tk_diff_node(struct tk_diff *diff, uint32_t node)
{
	start_tree(diff);
	return diff->tree->nodes.items[node].entry;
}

uint32_t tk_diff_next(struct tk_diff *diff, uint32_t node, bool descend)
{
	if (tk_diff_node(diff, node).has_children && descend)
		return tk_diff_children(diff, node).first;
	while (node != TK_TREE_TOP) {
		uint32_t parent = diff->tree->nodes.items[node].entry.parent;
		struct tk_children siblings = diff->tree->nodes.items[parent].children;
		if (node + 1 < siblings.first + siblings.count)
			return node + 1;
		node = parent;
	}
	return TK_NONE;
}
