// Keeps the sampled blocks of one process, and forgets the freed ones in batches.
#include "record/model/blocks.h"

#include "process/clock.h"

// No sample arrives this long after its block's free. A forked child also frees its parent's
// blocks, whose samples never come.
#define EARLY_FREE_NS (10 * TK_SECOND)

enum {
	FEWEST_ROWS = 1024,
};

static void compact(struct tk_block_table *table, int64_t now_ns)
{
	tk_map_release(&table->row_of_number);
	uint32_t kept = 0;
	for (size_t row = 0; row < table->rows.count; row++) {
		const struct tk_tracked_block *block = &table->rows.items[row];
		if (block->state == TK_BLOCK_FREED ||
		    (block->state == TK_BLOCK_FREED_EARLY &&
		     block->sample.free_ns < now_ns - EARLY_FREE_NS))
			continue;
		*tk_map_slot(&table->row_of_number, block->number) = kept;
		table->rows.items[kept++] = *block;
	}
	table->rows.count = kept;
	table->compact_at = 2 * (size_t)kept + FEWEST_ROWS;
}

struct tk_tracked_block *tk_blocks_find(tk_block_tables *tables, uint32_t stream, uint64_t number,
					int64_t now_ns)
{
	while (tables->count <= stream)
		TK_PUSH(*tables, {0});
	struct tk_block_table *table = &tables->items[stream];
	if (table->rows.count >= table->compact_at)
		compact(table, now_ns);
	uint32_t *row = tk_map_slot(&table->row_of_number, number);
	if (*row == TK_NONE) {
		*row = (uint32_t)table->rows.count;
		TK_PUSH(table->rows, {.number = number, .sample.stack = TK_NO_STACK});
	}
	return &table->rows.items[*row];
}

void tk_blocks_release(tk_block_tables *tables)
{
	for (size_t i = 0; i < tables->count; i++) {
		free(tables->items[i].rows.items);
		tk_map_release(&tables->items[i].row_of_number);
	}
	TK_CLEAR(*tables);
}
