// Encodes and decodes the samples of streams, and frees.
#include "store/stream_events.h"

typedef TK_ARRAY(struct tk_stored_stream_sample) stored_samples;

// Empties the block.
static void put_samples(struct tk_chunk_writer *writer, stored_samples *block)
{
	if (block->count)
		tk_put_rows(writer, &tk_stream_sample_schema, block->items, block->count);
	tk_chunk_write_if_full(writer);
	block->count = 0;
}

void tk_write_stream_events(struct tk_chunk_writer *writer, const struct tk_profile *profile)
{
	stored_samples block = {0};
	for (size_t t = 0; t < profile->threads.count; t++) {
		const tk_stream_samples *samples = &profile->threads.items[t].stream_samples;
		for (size_t row = 0; row < samples->count; row++) {
			const struct tk_stream_sample *sample = &samples->items[row];
			uint64_t lifetime_ns =
				sample->free_ns == TK_NO_TIME
					? UINT64_MAX
					: (uint64_t)sample->free_ns - (uint64_t)sample->time_ns;
			if (block.count == TK_BLOCK_MAX_ROWS)
				put_samples(writer, &block);
			TK_PUSH(block, {t, lifetime_ns, *sample});
		}
	}
	put_samples(writer, &block);
	free(block.items);
	for (size_t done = 0; done < profile->frees.count; done += TK_BLOCK_MAX_ROWS) {
		tk_put_rows(writer, &tk_free_schema, profile->frees.items + done,
			    TK_MIN(profile->frees.count - done, (size_t)TK_BLOCK_MAX_ROWS));
		tk_chunk_write_if_full(writer);
	}
}

void tk_read_stream_samples(struct tk_profile *profile, struct tk_block *block)
{
	TK_AUTO(free)
	struct tk_stored_stream_sample *rows = TK_NEW(struct tk_stored_stream_sample, block->rows);
	tk_schema_clear(&tk_stream_sample_schema, rows, block->rows);
	tk_schema_decode(&tk_stream_sample_schema, block, rows, NULL);
	for (const struct tk_stored_stream_sample *row = rows; row < rows + block->rows; row++) {
		if (row->thread >= profile->threads.count) {
			block->malformed = true;
			return;
		}
		struct tk_stream_sample sample = row->sample;
		sample.free_ns = row->lifetime_ns == UINT64_MAX
					 ? TK_NO_TIME
					 : (int64_t)((uint64_t)sample.time_ns + row->lifetime_ns);
		TK_PUSH(profile->threads.items[row->thread].stream_samples, sample);
	}
}

void tk_read_frees(struct tk_profile *profile, struct tk_block *block)
{
	TK_RESERVE(profile->frees, profile->frees.count + block->rows);
	struct tk_free *rows = profile->frees.items + profile->frees.count;
	tk_schema_clear(&tk_free_schema, rows, block->rows);
	tk_schema_decode(&tk_free_schema, block, rows, NULL);
	profile->frees.count += block->rows;
}
