// Reads a recording, as far as it is whole.
#include "profile/segments.h"
#include "store/chunk_stream.h"
#include "store/prefault.h"
#include "store/read_events.h"
#include "store/stream_events.h"
#include "store/upgrade.h"

struct reader {
	struct tk_profile *profile; // The segment being read.
	bool whole;                 // It was read to its end.
	uint64_t rows_to_expect;    // As many as the rest of the file could hold.
	tk_stored_fields fields;
};

static void tk_auto_reader(struct reader *reader)
{
	tk_profile_destroy(reader->profile);
	free(reader->fields.items);
}

bool tk_store_recognises(const void *data, size_t size)
{
	return size && !memcmp(data, TK_STORE_MAGIC, TK_MIN(size, (size_t)TK_STORE_MAGIC_BYTES));
}

static void read_strings(struct tk_string_table *strings, struct tk_block *block)
{
	struct tk_cursor in = block->columns[TK_COLUMN_STRING_TEXT];
	for (size_t row = 0; row < block->rows && !block->malformed; row++) {
		const char *text = (const char *)in.at;
		size_t length = text ? strnlen(text, tk_cursor_left(&in)) : 0;
		size_t expected = strings->texts.count;
		block->malformed = !tk_cursor_bytes(&in, length + 1) ||
				   tk_strings_intern(strings, text, length).i != expected;
	}
}

static void read_stacks(struct tk_stack_table *stacks, struct tk_block *block)
{
	struct tk_column_reader parents = tk_block_integers(block, TK_COLUMN_STACK_PARENT);
	struct tk_column_reader frames = tk_block_integers(block, TK_COLUMN_STACK_FRAME);
	tk_stacks_reserve(stacks, stacks->count + block->rows);
	tk_prefault(stacks->parent + stacks->count, block->rows * sizeof *stacks->parent);
	tk_prefault(stacks->frame + stacks->count, block->rows * sizeof *stacks->frame);
	tk_prefault(stacks->category + stacks->count, block->rows);
	for (size_t done = 0; done < block->rows; done += TK_BATCH_ROWS) {
		uint32_t first = stacks->count;
		uint32_t count = (uint32_t)TK_MIN(block->rows - done, (size_t)TK_BATCH_ROWS);
		uint32_t *parent = &stacks->parent[first].i;
		tk_column_indexes(&parents, count, 0, parent);
		for (uint32_t i = 0; i < count; i++)
			parent[i] = parent[i] ? first + i - parent[i] : TK_NONE;
		tk_column_indexes(&frames, count, 0, &stacks->frame[first].i);
		stacks->count += count;
	}
}

static void read_rows(struct tk_profile *profile, const struct tk_schema *schema,
		      struct tk_block *block)
{
	size_t count;
	tk_schema_rows(schema, profile, &count);
	if (!schema->keyed) {
		char *rows = tk_schema_grow(schema, profile, count + block->rows);
		tk_schema_decode(schema, block, rows + count * schema->row_size, NULL);
		return;
	}

	TK_AUTO(free) uint64_t *keys = TK_NEW(uint64_t, block->rows);
	struct tk_column_reader column = tk_block_integers(block, TK_COLUMN_KEY);
	tk_column_integers(&column, block->rows, keys);
	for (size_t row = 0; row < block->rows; row++) {
		count += keys[row] == count && schema->table != TK_TABLE_DESCRIPTION;
		block->malformed |= keys[row] >= count;
	}
	if (!block->malformed)
		tk_schema_decode(schema, block, tk_schema_grow(schema, profile, count), keys);
}

// Makes room for long tables at once, which saves copying them as they grow.
static void read_sizes(struct reader *reader, struct tk_block *block)
{
	struct tk_profile *profile = reader->profile;
	struct tk_column_reader threads = tk_block_integers(block, TK_COLUMN_SIZE_THREAD);
	struct tk_column_reader sizes = tk_block_integers(block, TK_COLUMN_SIZE_ROWS);
	for (size_t row = 0; row < block->rows; row++) {
		uint64_t thread = tk_column_integer(&threads), size = tk_column_integer(&sizes);
		if (size > reader->rows_to_expect || size > INT32_MAX)
			continue;
		reader->rows_to_expect -= size;
		if (!thread)
			tk_stacks_reserve(&profile->stacks, (size_t)size);
		else if (thread <= profile->threads.count)
			tk_samples_reserve(&profile->threads.items[thread - 1].samples,
					   (size_t)size);
	}
}

static void read_block(struct reader *reader, struct tk_block *block)
{
	struct tk_profile *profile = reader->profile;
	switch (block->table) {
	case TK_TABLE_STRINGS:
		read_strings(&profile->strings, block);
		break;
	case TK_TABLE_STACKS:
		read_stacks(&profile->stacks, block);
		break;
	case TK_TABLE_SIZES:
		read_sizes(reader, block);
		break;
	case TK_TABLE_SAMPLES:
		tk_read_samples(profile, block);
		break;
	case TK_TABLE_FIELDS:
		tk_read_fields(block, &reader->fields);
		break;
	case TK_TABLE_MARKERS:
		tk_read_markers(profile, block, &reader->fields);
		break;
	case TK_TABLE_POINTS:
		tk_read_points(profile, block);
		break;
	case TK_TABLE_STREAM_SAMPLES:
		tk_read_stream_samples(profile, block);
		break;
	case TK_TABLE_FREES:
		tk_read_frees(profile, block);
		break;
	case TK_TABLE_WAITS:
		tk_read_waits(profile, block);
		break;
	default:
		for (size_t i = 0; i < TK_PROFILE_SCHEMAS; i++)
			if (tk_profile_schemas[i].table == block->table)
				read_rows(profile, &tk_profile_schemas[i], block);
	}
}

static struct tokay_error *read_chunk(struct reader *reader, struct tk_unpacked_chunk *unpacked)
{
	TK_TRY(TK_TAKE(unpacked->error));
	struct tk_cursor blocks = unpacked->blocks;
	uint64_t rows_left =
		(uint64_t)tk_cursor_left(&unpacked->chunk.payload) * TK_CHUNK_MAX_ROWS_PER_BYTE;
	while (tk_cursor_left(&blocks)) {
		struct tk_block block;
		if (!tk_block_next(&blocks, &block))
			return tk_error("the chunk has a malformed block");
		if (block.rows > rows_left)
			return tk_error("the chunk has more rows than the limit of %d for each of "
					"its bytes",
					TK_CHUNK_MAX_ROWS_PER_BYTE);
		rows_left -= block.rows;
		if (block.rows)
			read_block(reader, &block);
		if (block.malformed)
			return tk_error("the chunk has a malformed block of table %u",
					(unsigned)block.table);
	}
	return NULL;
}

static void mark_incomplete(struct tk_profile *profile, size_t offset, const char *cause)
{
	profile->incomplete = true;
	tk_profile_warn(profile, "byte %zu: %s; the recording is shown up to there", offset, cause);
}

static struct tokay_error *read_chunks(struct reader *reader, struct tk_cursor *file)
{
	TK_AUTO(chunk_stream) struct tk_chunk_stream *stream = tk_chunk_stream_create(file);
	while (!reader->whole) {
		struct tk_unpacked_chunk *next = tk_chunk_stream_next(stream);
		if (next->fault) {
			mark_incomplete(reader->profile, next->offset, next->fault);
			break;
		}
		TK_TRY(tk_error_within(read_chunk(reader, next), "byte %zu", next->offset));
		reader->whole = next->chunk.kind == TK_CHUNK_END;
	}
	return NULL;
}

// Reads from a header to the end of its segment, into a new `reader->profile`.
static struct tokay_error *read_segment(struct reader *reader, struct tk_cursor *file)
{
	size_t start = tk_cursor_offset(file), left = tk_cursor_left(file);
	reader->profile = tk_profile_create();
	reader->profile->has_kinds = false;
	reader->fields.count = 0;
	tk_cursor_bytes(file, TK_STORE_MAGIC_BYTES);
	uint32_t version = tk_cursor_u32(file);
	reader->whole = false;
	if (file->failed)
		mark_incomplete(reader->profile, start + left, "the header is cut short");
	else if (version == TK_STORE_VERSION)
		TK_TRY(read_chunks(reader, file));
	else
		return tk_error("byte %zu: the recording has format version %u, and this tokay "
				"reads version %d; it needs a newer tokay, or is damaged",
				start + TK_STORE_MAGIC_BYTES, version, TK_STORE_VERSION);
	tk_store_upgrade(reader->profile);
	reader->profile->format = tk_intern(reader->profile, "tokay");
	return NULL;
}

static struct tokay_error *read_later_segments(struct reader *reader, struct tk_cursor *file,
					       struct tk_segment_joiner *joiner)
{
	while (reader->whole && tk_cursor_left(file)) {
		size_t start = tk_cursor_offset(file);
		if (tk_store_recognises(file->at, tk_cursor_left(file)))
			TK_TRY(read_segment(reader, file));
		const struct tk_profile *segment = reader->profile;
		if (segment && tk_segment_follows(joiner, segment)) {
			TK_TRY(tk_error_within(tk_segment_join(joiner, TK_TAKE(reader->profile)),
					       "the segment at byte %zu", start));
			continue;
		}
		if (segment && !reader->whole && !segment->start_unix_ns)
			mark_incomplete(joiner->whole, start,
					"the next segment is cut short or damaged");
		else
			tk_profile_warn(joiner->whole,
					"byte %zu: what follows the recording's end is ignored; "
					"to join recordings, use tokay merge",
					start);
		break;
	}
	return NULL;
}

struct tokay_error *tk_store_read(const void *data, size_t size, struct tk_profile **out)
{
	if (!tk_store_recognises(data, size))
		return tk_error("byte 0: this is not the start of a recording");
	struct tk_cursor file = tk_cursor_over(data, size);
	TK_AUTO(reader)
	struct reader reader = {.rows_to_expect = (uint64_t)size * TK_CHUNK_MAX_ROWS_PER_BYTE};
	TK_AUTO(segment_joiner) struct tk_segment_joiner joiner = {0};
	TK_TRY(read_segment(&reader, &file));
	TK_TRY(tk_segment_join(&joiner, TK_TAKE(reader.profile)));
	TK_TRY(read_later_segments(&reader, &file, &joiner));
	return tk_segment_joiner_finish(&joiner, out);
}
