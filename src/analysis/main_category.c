// Picks the category of a function or a node whose frames have several.
#include "analysis/main_category.h"

void tk_other_categories_release(struct tk_other_categories *others)
{
	tk_map_release(&others->slots);
	TK_CLEAR(others->weights);
}

static double *weight_of(struct tk_other_categories *others, uint32_t owner, uint8_t category)
{
	uint32_t *slot = tk_map_slot(&others->slots, (uint64_t)owner << 8 | category);
	if (*slot == UINT32_MAX) {
		*slot = (uint32_t)others->weights.count;
		TK_PUSH(others->weights, 0);
	}
	return &others->weights.items[*slot];
}

void tk_add_other_category(struct tk_other_categories *others, uint32_t owner,
			   struct tk_main_category *leader, uint8_t category, double weight)
{
	double sum = *weight_of(others, owner, category) += weight;
	// A tie goes to the first category, so that the order of the additions does not matter.
	if (sum < leader->weight || (sum == leader->weight && category > leader->category))
		return;
	*weight_of(others, owner, leader->category) = leader->weight;
	*leader = (struct tk_main_category){sum, category};
}
