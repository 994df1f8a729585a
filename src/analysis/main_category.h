// Picks the category of a function or a node whose frames have several: the one with most weight.
#pragma once

#include <math.h>

#include "base/map.h"

// Zeroed, it has seen no weight.
struct tk_main_category {
	double weight;
	uint8_t category;
};

// The weights of the categories that do not lead, for any number of functions or nodes. Few have
// any. Zeroed, it is empty.
struct tk_other_categories {
	struct tk_map slots;
	TK_ARRAY(double) weights;
};

void tk_other_categories_release(struct tk_other_categories *others);
#define tk_auto_other_categories tk_other_categories_release

void tk_add_other_category(struct tk_other_categories *others, uint32_t owner,
			   struct tk_main_category *leader, uint8_t category, double weight);

// `owner` is any number that tells `leader` from the others that share `others`.
TK_INLINE void tk_add_category(struct tk_other_categories *others, uint32_t owner,
			       struct tk_main_category *leader, uint8_t category, double weight)
{
	if (TK_LIKELY(leader->category == category || !leader->weight))
		*leader = (struct tk_main_category){leader->weight + fabs(weight), category};
	else
		tk_add_other_category(others, owner, leader, category, fabs(weight));
}
