// The sampled blocks of one process that have not been freed. Its size follows their number.
#pragma once

#include "base/map.h"
#include "profile/streams.h"

enum tk_block_state {
	TK_BLOCK_FREED,
	TK_BLOCK_LIVE,
	// Its free has arrived, at `sample.free_ns`, and its sample has not. They may come through
	// the rings of different threads.
	TK_BLOCK_FREED_EARLY,
};

struct tk_tracked_block {
	uint64_t number; // The source's.
	struct tk_stream_sample sample;
	uint32_t thread; // Its row in the profile.
	enum tk_block_state state;
};

// Those of one stream.
struct tk_block_table {
	TK_ARRAY(struct tk_tracked_block) rows;
	struct tk_map row_of_number;
	size_t compact_at; // A count of rows.
};

// Zeroed, it is empty. The index is the stream's row in the profile.
typedef TK_ARRAY(struct tk_block_table) tk_block_tables;

// The block with that number. One that is not known is added, as freed and with no stack. The
// pointer lasts until the next call.
struct tk_tracked_block *tk_blocks_find(tk_block_tables *tables, uint32_t stream, uint64_t number,
					int64_t now_ns);

void tk_blocks_release(tk_block_tables *tables);
