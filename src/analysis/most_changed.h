// Finds the node of a difference tree whose self cost has changed the most.
#pragma once

#include "analysis/diff.h"

// Among `node` and its descendants; a rise wins a tie. TK_NONE if none has changed. In a very large
// tree it is the best of the nodes that could be searched at once, the most promising first.
uint32_t tk_diff_most_changed(struct tk_diff *diff, uint32_t node);
