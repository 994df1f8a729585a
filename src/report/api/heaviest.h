// The heaviest path of a tree, and where on it the search has its match.
#pragma once

#include "report/api/view.h"

// Follows the heaviest child from `node`, for at most `levels`, and returns the path where that
// ends. In a plain difference it goes towards the largest change of self cost.
uint32_t tk_view_heaviest(struct tk_view *view, uint32_t node, uint32_t levels);

// The path of the first node on the whole heaviest path that `search` matches. TK_NONE if there is
// none, or no search, or the tree is inverted.
uint32_t tk_view_first_match(struct tk_view *view, const char *search);
