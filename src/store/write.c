// Writes what is new in a profile since the last time.
#include "base/write.h"
#include "store/encode.h"
#include "store/stream_events.h"
#include "store/write_events.h"

enum {
	STRING_BLOCK_BYTES = 128 << 10,
	LONGEST_STRING_BYTES = TK_CHUNK_MAX_UNPACKED_BYTES / 2,
};

// How much of a table the file has.
struct progress {
	size_t rows;
	TK_ARRAY(uint64_t) stored; // For a keyed table, each row's columns.
};

struct tk_store_writer {
	struct tk_chunk_writer chunks;
	struct tk_buffer to_sink;
	bool failed;

	size_t strings;
	size_t stacks;
	struct progress tables[TK_PROFILE_SCHEMAS];
};

static struct tk_store_writer *start_file(enum tk_store_codec codec, struct tk_buffer *out)
{
	struct tk_store_writer *writer = TK_NEW(struct tk_store_writer, 1);
	writer->chunks.out = out ? out : &writer->to_sink;
	writer->chunks.compressor = codec == TK_STORE_ZSTD ? tk_compressor_create() : NULL;
	writer->strings = 1;

	uint32_t version = TK_STORE_VERSION;
	tk_buffer_put(writer->chunks.out, TK_STORE_MAGIC, TK_STORE_MAGIC_BYTES);
	tk_buffer_put(writer->chunks.out, &version, sizeof version);
	return writer;
}

void tk_store_writer_destroy(struct tk_store_writer *writer)
{
	if (!writer)
		return;
	tk_chunk_writer_release(&writer->chunks);
	tk_buffer_release(&writer->to_sink);
	for (size_t i = 0; i < TK_PROFILE_SCHEMAS; i++)
		free(writer->tables[i].stored.items);
	free(writer);
}

static size_t block_rows(size_t done, size_t count)
{
	return TK_MIN(count - done, (size_t)TK_BLOCK_MAX_ROWS);
}

static struct tokay_error *write_strings(struct tk_store_writer *writer,
					 const struct tk_string_table *strings)
{
	const char *const *texts = strings->texts.items;
	while (writer->strings < strings->texts.count) {
		size_t most = block_rows(writer->strings, strings->texts.count), rows = 0, size = 0;
		while (rows < most && size < STRING_BLOCK_BYTES)
			size += strlen(texts[writer->strings + rows++]) + 1;
		if (size > LONGEST_STRING_BYTES)
			return tk_error("a name or text is longer than a recording can hold, %d MB",
					LONGEST_STRING_BYTES >> 20);

		tk_block_begin(&writer->chunks, TK_TABLE_STRINGS, rows);
		tk_column_begin(&writer->chunks, TK_COLUMN_STRING_TEXT, size);
		for (; rows; rows--) {
			const char *text = texts[writer->strings++];
			tk_buffer_put(&writer->chunks.blocks, text, strlen(text) + 1);
		}
		tk_block_end(&writer->chunks);
		tk_chunk_break(&writer->chunks);
		tk_chunk_write_if_full(&writer->chunks);
	}
	return NULL;
}

static void write_stacks(struct tk_store_writer *writer, const struct tk_stack_table *stacks)
{
	while (writer->stacks < stacks->count) {
		size_t first = writer->stacks, rows = block_rows(first, stacks->count);
		TK_AUTO(free) uint64_t *values = TK_NEW(uint64_t, rows);
		tk_block_begin(&writer->chunks, TK_TABLE_STACKS, rows);
		for (size_t i = 0; i < rows; i++) {
			uint32_t parent = stacks->parent[first + i].i;
			values[i] = parent == TK_NONE ? 0 : first + i - parent;
		}
		tk_put_integers(&writer->chunks, TK_COLUMN_STACK_PARENT, values, rows);
		for (size_t i = 0; i < rows; i++)
			values[i] = stacks->frame[first + i].i;
		tk_put_integers(&writer->chunks, TK_COLUMN_STACK_FRAME, values, rows);
		tk_block_end(&writer->chunks);
		tk_chunk_write_if_full(&writer->chunks);
		writer->stacks += rows;
	}
}

// The rows of a keyed table that the file does not have as they are now.
struct changes {
	TK_ARRAY(uint64_t) keys;
	uint32_t members; // A bit for each that differs in any of them.
};

static void find_change(const struct tk_schema *schema, struct progress *progress, size_t key,
			const void *row, struct changes *changes)
{
	bool added = key == progress->rows;
	for (size_t i = 0; added && i < schema->member_count; i++)
		TK_PUSH(progress->stored, 0);
	progress->rows += added;

	uint64_t *stored = progress->stored.items + key * schema->member_count;
	uint32_t members = 0;
	for (size_t i = 0; i < schema->member_count; i++) {
		uint64_t value = tk_member_get(&schema->members[i], row);
		members |= (uint32_t)(value != stored[i]) << i;
		stored[i] = value;
	}
	if (added || members)
		TK_PUSH(changes->keys, key);
	changes->members |= members;
}

// Empties `changes`.
static void put_changes(struct tk_chunk_writer *chunks, const struct tk_schema *schema,
			const struct progress *progress, struct changes *changes)
{
	size_t rows = changes->keys.count;
	if (!rows)
		return;
	uint64_t *keys = changes->keys.items;
	TK_AUTO(free) uint64_t *values = TK_NEW(uint64_t, rows);
	tk_block_begin(chunks, schema->table, rows);
	for (size_t i = 0; i < schema->member_count; i++) {
		if (!(changes->members >> i & 1))
			continue;
		for (size_t row = 0; row < rows; row++)
			values[row] = progress->stored.items[keys[row] * schema->member_count + i];
		tk_put_integers(chunks, schema->members[i].column, values, rows);
	}
	if (keys[rows - 1])
		tk_put_integers(chunks, TK_COLUMN_KEY, keys, rows);
	tk_block_end(chunks);
	tk_chunk_write_if_full(chunks);
	changes->keys.count = changes->members = 0;
}

static void write_table(struct tk_chunk_writer *chunks, const struct tk_schema *schema,
			struct progress *progress, const struct tk_profile *profile)
{
	size_t count;
	const char *rows = tk_schema_rows(schema, profile, &count);
	if (schema->keyed) {
		struct changes changes = {0};
		for (size_t key = 0; key < count; key++) {
			find_change(schema, progress, key, rows + key * schema->row_size, &changes);
			if (changes.keys.count == TK_BLOCK_MAX_ROWS || key + 1 == count)
				put_changes(chunks, schema, progress, &changes);
		}
		free(changes.keys.items);
	}
	while (progress->rows < count) {
		size_t added = block_rows(progress->rows, count);
		tk_put_rows(chunks, schema, rows + progress->rows * schema->row_size, added);
		tk_chunk_write_if_full(chunks);
		progress->rows += added;
	}
}

static void put_size(struct tk_chunk_writer *chunks, uint64_t thread, uint64_t rows)
{
	if (rows <= TK_BLOCK_MAX_ROWS)
		return;
	tk_block_begin(chunks, TK_TABLE_SIZES, 1);
	tk_put_integers(chunks, TK_COLUMN_SIZE_THREAD, &thread, 1);
	tk_put_integers(chunks, TK_COLUMN_SIZE_ROWS, &rows, 1);
	tk_block_end(chunks);
}

// Tells a reader how long the tables will be that take more than one block.
static void write_sizes(struct tk_store_writer *writer, const struct tk_profile *profile)
{
	if (!writer->stacks)
		put_size(&writer->chunks, 0, profile->stacks.count);
	for (size_t i = 0; i < profile->threads.count; i++)
		put_size(&writer->chunks, i + 1, profile->threads.items[i].samples.count);
}

static struct tokay_error *write_news(struct tk_store_writer *writer,
				      const struct tk_profile *profile)
{
	struct tk_chunk_writer *chunks = &writer->chunks;
	chunks->kind = TK_CHUNK_TABLES;
	TK_TRY(write_strings(writer, &profile->strings));
	for (size_t i = 0; i < TK_PROFILE_SCHEMAS; i++)
		write_table(chunks, &tk_profile_schemas[i], &writer->tables[i], profile);
	write_sizes(writer, profile);
	write_stacks(writer, &profile->stacks);
	tk_chunk_write(chunks);

	chunks->kind = TK_CHUNK_EVENTS;
	tk_write_events(chunks, profile);
	tk_write_stream_events(chunks, profile);
	tk_chunk_write(chunks);
	return NULL;
}

static void write_end(struct tk_store_writer *writer)
{
	writer->chunks.kind = TK_CHUNK_END;
	tk_chunk_write(&writer->chunks);
}

struct tokay_error *tk_store_save(const struct tk_profile *profile, enum tk_store_codec codec,
				  struct tk_buffer *out)
{
	TK_AUTO(store_writer) struct tk_store_writer *writer = start_file(codec, out);
	TK_TRY(write_news(writer, profile));
	write_end(writer);
	return NULL;
}

struct tk_store_writer *tk_store_writer_create(tk_sink_function *sink, void *context)
{
	struct tk_store_writer *writer = start_file(TK_STORE_ZSTD, NULL);
	writer->to_sink.sink = sink;
	writer->to_sink.sink_context = context;
	return writer;
}

// A reader stops at a partly written chunk, so anything written after a failure would be lost.
static struct tokay_error *refuse_after_failure(const struct tk_store_writer *writer)
{
	return writer->failed ? tk_error("cannot write: an earlier write failed") : NULL;
}

struct tokay_error *tk_store_append(struct tk_store_writer *writer,
				    const struct tk_profile *profile)
{
	TK_TRY(refuse_after_failure(writer));
	writer->failed = true;
	TK_TRY(write_news(writer, profile));
	TK_TRY(tk_buffer_flush(&writer->to_sink));
	writer->failed = false;
	return NULL;
}

struct tokay_error *tk_store_end(struct tk_store_writer *writer)
{
	TK_TRY(refuse_after_failure(writer));
	write_end(writer);
	struct tokay_error *error = tk_buffer_flush(&writer->to_sink);
	writer->failed = error;
	return error;
}

struct tokay_error *tk_store_end_copy(int fd)
{
	TK_AUTO(buffer) struct tk_buffer end = {0};
	struct tk_chunk_writer chunks = {.out = &end, .kind = TK_CHUNK_END};
	tk_chunk_write(&chunks);
	tk_chunk_writer_release(&chunks);
	return tk_write_all(fd, end.data, end.size);
}
