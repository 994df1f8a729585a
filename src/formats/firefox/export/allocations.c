// Writes a thread's allocations as the Firefox Profiler's own: a row with a positive weight for
// each block, and one with a negative weight and the same address for its free. The profiler pairs
// them within a thread, so a free is written in the thread that allocated the block.
#include <math.h>

#include "formats/firefox/export/writer.h"

struct change {
	int64_t time_ns;
	uint32_t block; // Its row, which also serves as its address.
	bool is_free;
};

static int compare_changes(const void *a, const void *b)
{
	const struct change *x = a, *y = b;
	if (x->time_ns != y->time_ns)
		return x->time_ns < y->time_ns ? -1 : 1;
	if (x->block != y->block)
		return x->block < y->block ? -1 : 1;
	return x->is_free - y->is_free;
}

static double weight_of(const struct tk_stream_sample *blocks, struct change change)
{
	double bytes = round(tk_stream_sample_amount(&blocks[change.block]));
	return change.is_free ? -bytes : bytes;
}

void tk_fx_put_allocations(struct tk_fx_writer *writer, const struct tk_thread *thread,
			   uint64_t heaps)
{
	const struct tk_stream_sample *blocks = thread->stream_samples.items;
	TK_ARRAY(struct change) changes = {0};
	for (uint32_t i = 0; i < thread->stream_samples.count; i++) {
		if (!(heaps >> blocks[i].stream & 1) || !blocks[i].size)
			continue;
		TK_PUSH(changes, {blocks[i].time_ns, i});
		if (blocks[i].free_ns != TK_NO_TIME)
			TK_PUSH(changes, {blocks[i].free_ns, i, true});
	}
	if (!changes.count)
		return;
	TK_AUTO(free) struct change *rows = changes.items;
	size_t count = changes.count;
	qsort(rows, count, sizeof *rows, compare_changes);

	struct tk_json *json = writer->json;
	tk_json_object(json, "nativeAllocations");
	tk_json_text(json, "weightType", "bytes");
	TK_FX_COLUMN(json, "time", i, count, tk_fx_put_ms(json, NULL, rows[i].time_ns));
	TK_FX_COLUMN(json, "weight", i, count,
		     tk_json_number(json, NULL, weight_of(blocks, rows[i])));
	// The stack of a free is not recorded.
	TK_FX_COLUMN(json, "stack", i, count,
		     tk_fx_put_optional(json, blocks[rows[i].block].stack.i, TK_NONE));
	TK_FX_COLUMN(json, "memoryAddress", i, count,
		     tk_json_integer(json, NULL, (int64_t)rows[i].block + 1));
	TK_FX_COLUMN(json, "threadId", i, count, tk_json_integer(json, NULL, thread->tid));
	tk_fx_end_table(json, count);
}
