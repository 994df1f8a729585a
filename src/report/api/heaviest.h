// The heaviest path of a tree, and where on it the search has its match.
#pragma once

#include "report/api/view.h"

// The path of the node that the heaviest child of each leads to from `node`, in at most `levels`.
uint32_t tk_view_heaviest(struct tk_view *view, uint32_t node, uint32_t levels);

// The path of the first node on the whole heaviest path that `search` matches. TK_NONE if there is
// none, or no search, or the tree is inverted.
uint32_t tk_view_first_match(struct tk_view *view, const char *search);
