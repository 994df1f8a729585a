// Finds the node of a difference tree whose self cost has changed the most.
#include "analysis/most_changed.h"

#include <math.h>

enum {
	MOST_NODES = 50000,
};

// No self cost under a node can change by more than the larger of the node's two totals.
static double largest_possible(const struct tk_diff *diff, const struct tk_change *total)
{
	const struct tk_comparison *comparison = tk_diff_comparison(diff);
	double largest = 0;
	for (enum tk_side side = TK_BEFORE; side < TK_SIDES; side++) {
		enum tk_side of = comparison->absolute ? TK_BEFORE : side;
		double base =
			comparison->whole[of].cost / comparison->runs[of] * comparison->scale[of];
		if (total->cost[side])
			largest = fmax(largest, fabs(100 * total->cost[side] *
						     comparison->scale[side] / base));
	}
	return largest;
}

uint32_t tk_diff_most_changed(struct tk_diff *diff, uint32_t node)
{
	// A rise and a fall of one size differ by about this much after rounding.
	const double tie = 1e-9;
	uint32_t best = TK_NONE;
	double best_size = 0;
	TK_ARRAY(uint32_t) pending = {0};
	TK_PUSH(pending, node);
	for (size_t made = 0; pending.count;) {
		uint32_t at = pending.items[--pending.count];
		struct tk_diff_entry entry = tk_diff_node(diff, at);
		double size = fabs(entry.self.percent) + (entry.self.percent > 0 ? tie : 0);
		if (at != TK_TREE_TOP && size > best_size) {
			best = at;
			best_size = size;
		}
		if (made > MOST_NODES ||
		    (at != node && largest_possible(diff, &entry.total) + 2 * tie < best_size))
			continue;
		// Children come in order of their change of total, and the first is taken first.
		struct tk_children children = tk_diff_children(diff, at);
		made += children.count;
		while (children.count)
			TK_PUSH(pending, children.first + --children.count);
	}
	free(pending.items);
	return best;
}
