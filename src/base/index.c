// A hash index over the rows of a table that lives elsewhere.
#include "base/index.h"

#include <stdlib.h>

#include "base/alloc.h"

void tk_index_release(struct tk_index *index)
{
	free(index->slots);
	*index = (struct tk_index){0};
}

void tk_index_reserve(struct tk_index *index, size_t count)
{
	uint32_t mask = TK_MAX(index->mask, 15U);
	for (; count > mask - mask / 4; mask = mask * 2 + 1)
		if (mask >= INT32_MAX)
			tk_out_of_memory();
	if (mask == index->mask)
		return;

	struct tk_index_slot *slots = TK_NEW(struct tk_index_slot, (size_t)mask + 1);
	for (size_t i = 0; index->slots && i <= index->mask; i++) {
		if (!index->slots[i].row_plus_one)
			continue;
		uint32_t at = index->slots[i].hash & mask;
		while (slots[at].row_plus_one)
			at = (at + 1) & mask;
		slots[at] = index->slots[i];
	}
	free(index->slots);
	index->slots = slots;
	index->mask = mask;
}
