// Call trees, plain or inverted, whose nodes are made when they are first asked for.
#pragma once

#include "analysis/result.h"

// The node above the roots. It has no function, and the whole total.
#define TK_TREE_TOP 0

struct tk_node {
	uint32_t function;
	uint32_t parent;
	uint32_t depth;   // 0 for a root.
	uint32_t row;     // The heaviest of the result's rows that make it.
	uint8_t category; // The one with the most weight among those rows.
	bool has_children;
	double total;
	double self; // In an inverted tree, the total for a root and 0 for the rest.
};

// Consecutive nodes, heaviest first, then by name.
struct tk_children {
	uint32_t first;
	uint32_t count;
};

struct tk_tree;

// The result must outlive the tree. A node's number lasts as long as its tree; its path of
// functions names it in any tree of the profile.
struct tk_tree *tk_tree_create(const struct tk_result *result, bool inverted);
void tk_tree_destroy(struct tk_tree *tree);
TK_DEFINE_AUTO(tree, struct tk_tree)

struct tk_node tk_tree_node(const struct tk_tree *tree, uint32_t node);
struct tk_children tk_tree_children(struct tk_tree *tree, uint32_t node);

// The node after `node` in pre-order, which steps over its descendants unless `descend`. Start at
// TK_TREE_TOP; TK_NONE ends it.
uint32_t tk_tree_next(struct tk_tree *tree, uint32_t node, bool descend);
