// Draws the lines of a tree, for nodes given in pre-order.
#pragma once

#include "base/alloc.h"
#include "report/style.h"

// Start it with its style. Deep trees start again from the left, after the number of levels that
// this leaves out, so a line's length is bounded.
struct tk_branches {
	struct tk_style style;
	TK_ARRAY(bool) continues; // For each level, whether a sibling is still to come.
	struct tk_buffer lead;
};

// TK_AUTO(branches) calls it.
void tk_branches_release(struct tk_branches *branches);
#define tk_auto_branches tk_branches_release

// What goes before a node's name. It lasts until the next call.
const char *tk_branches_lead(struct tk_branches *branches, uint32_t depth, bool is_last);
