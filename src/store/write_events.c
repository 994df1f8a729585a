// Encodes all the samples, markers, waits and counter points that a profile holds.
//
// A block spans threads, so that a thread with one new sample costs one row.
#include "store/write_events.h"

#include "store/encode.h"

// Some of one thread's samples.
struct run {
	const struct tk_samples *samples;
	uint32_t thread;
	size_t begin;
	size_t end;
};

struct sample_block {
	TK_ARRAY(struct run) runs;
	size_t rows;
};

#define FOR_EACH_SAMPLE(block, run, row)                             \
	for (const struct run *run = (block)->runs.items;            \
	     run < (block)->runs.items + (block)->runs.count; run++) \
		for (size_t row = run->begin; row < run->end; row++)

// Fills `out` with a column, and returns whether any of it is not 0.
TK_INLINE bool gather_integers(const struct sample_block *block, unsigned column, uint64_t *out)
{
	uint64_t all_bits = 0;
	FOR_EACH_SAMPLE(block, run, row)
	{
		struct tk_sample sample = tk_sample_at(run->samples, row);
		all_bits |= *out++ = column == TK_COLUMN_KEY            ? run->thread
				     : column == TK_COLUMN_SAMPLE_START ? (uint64_t)sample.start_ns
				     : column == TK_COLUMN_SAMPLE_STACK ? sample.stack.i + 1
				     : column == TK_COLUMN_SAMPLE_STATE
					     ? sample.state
					     : (uint64_t)sample.duration_ns;
	}
	return all_bits;
}

static bool has_value(const struct sample_block *block, uint32_t value)
{
	for (size_t i = 0; i < block->runs.count; i++)
		if (block->runs.items[i].samples->values[value])
			return true;
	return false;
}

// A wait weighs its duration divided by this.
static uint64_t weight_divisor(const struct tk_profile *profile, uint32_t value)
{
	double ns = value < profile->values.count ? profile->values.items[value].ns_per_unit
						  : (double)profile->interval_ns;
	return ns >= 1 && ns < 0x1p53 ? (uint64_t)ns : 0;
}

static void put_values(struct tk_chunk_writer *writer, const struct tk_profile *profile,
		       const struct sample_block *block, uint64_t *scratch)
{
	TK_AUTO(free) uint64_t *durations = TK_NEW(uint64_t, block->rows);
	TK_AUTO(free) double *values = TK_NEW(double, block->rows);
	bool any_duration = gather_integers(block, TK_COLUMN_SAMPLE_DURATION, durations);
	for (uint32_t value = 0; value < TK_MAX_VALUES; value++) {
		if (!has_value(block, value))
			continue;
		double *next = values;
		FOR_EACH_SAMPLE(block, run, row)
		{
			*next++ = tk_sample_value(run->samples, row, value);
		}
		struct tk_reals reals = {.values = values,
					 .count = block->rows,
					 .likely_divisor = weight_divisor(profile, value),
					 .durations = any_duration ? durations : NULL};
		tk_put_reals(writer, TK_COLUMN_SAMPLE_VALUES + value, reals, scratch);
	}
}

// Empties the block.
static void put_samples(struct tk_chunk_writer *writer, const struct tk_profile *profile,
			struct sample_block *block)
{
	if (!block->rows)
		return;
	TK_AUTO(free) uint64_t *scratch = TK_NEW(uint64_t, block->rows);
	tk_block_begin(writer, TK_TABLE_SAMPLES, block->rows);
	for (unsigned column = TK_COLUMN_KEY; column <= TK_COLUMN_SAMPLE_STATE; column++)
		if (gather_integers(block, column, scratch))
			tk_put_integers(writer, column, scratch, block->rows);
	put_values(writer, profile, block, scratch);
	tk_block_end(writer);
	tk_chunk_write_if_full(writer);
	block->runs.count = block->rows = 0;
}

static void write_samples(struct tk_chunk_writer *writer, const struct tk_profile *profile)
{
	struct sample_block block = {0};
	for (uint32_t thread = 0; thread < profile->threads.count; thread++) {
		const struct tk_samples *samples = &profile->threads.items[thread].samples;
		for (size_t begin = 0, count; begin < samples->count; begin += count) {
			count = TK_MIN(samples->count - begin, (size_t)TK_BLOCK_MAX_ROWS);
			if (block.rows + count > TK_BLOCK_MAX_ROWS)
				put_samples(writer, profile, &block);
			TK_PUSH(block.runs, {samples, thread, begin, begin + count});
			block.rows += count;
		}
	}
	put_samples(writer, profile, &block);
	free(block.runs.items);
}

struct marker_block {
	TK_ARRAY(struct tk_stored_marker) markers;
	TK_ARRAY(struct tk_stored_field) fields;
};

// Empties the block.
static void put_markers(struct tk_chunk_writer *writer, struct marker_block *block)
{
	if (block->fields.count)
		tk_put_rows(writer, &tk_field_schema, block->fields.items, block->fields.count);
	if (block->markers.count)
		tk_put_rows(writer, &tk_marker_schema, block->markers.items, block->markers.count);
	tk_chunk_write_if_full(writer);
	block->markers.count = block->fields.count = 0;
}

static struct tk_stored_field stored_field(const struct tk_field *field)
{
	struct tk_stored_field stored = {.key = field->key, .type = field->type};
	if (field->type <= TK_FIELD_PATH)
		stored.text = field->text;
	else if (field->type == TK_FIELD_NUMBER)
		stored.number = field->number;
	else
		stored.integer = field->integer;
	return stored;
}

static struct tk_stored_marker stored_marker(const struct tk_marker *marker, size_t thread)
{
	bool instant = marker->end_ns == TK_NO_TIME;
	return (struct tk_stored_marker){
		.thread = thread,
		.duration_ns = instant ? 0 : (uint64_t)marker->end_ns - (uint64_t)marker->start_ns,
		.instant = instant,
		.marker = *marker,
	};
}

static void write_markers(struct tk_chunk_writer *writer, const struct tk_profile *profile)
{
	struct marker_block block = {0};
	for (size_t t = 0; t < profile->threads.count; t++) {
		const struct tk_thread *thread = &profile->threads.items[t];
		for (size_t row = 0; row < thread->markers.count; row++) {
			const struct tk_marker *marker = &thread->markers.items[row];
			if (block.markers.count == TK_BLOCK_MAX_ROWS ||
			    block.fields.count + marker->field_count > TK_BLOCK_MAX_ROWS)
				put_markers(writer, &block);
			TK_PUSH(block.markers, stored_marker(marker, t));
			for (size_t i = 0; i < marker->field_count; i++)
				TK_PUSH(block.fields,
					stored_field(
						&thread->fields.items[marker->first_field + i]));
		}
	}
	put_markers(writer, &block);
	free(block.markers.items);
	free(block.fields.items);
}

typedef TK_ARRAY(struct tk_stored_wait) wait_block;

// Empties the block.
static void put_waits(struct tk_chunk_writer *writer, wait_block *block)
{
	if (!block->count)
		return;
	tk_put_rows(writer, &tk_wait_schema, block->items, block->count);
	tk_chunk_write_if_full(writer);
	block->count = 0;
}

static void write_waits(struct tk_chunk_writer *writer, const struct tk_profile *profile)
{
	wait_block block = {0};
	for (size_t t = 0; t < profile->threads.count; t++) {
		const struct tk_thread *thread = &profile->threads.items[t];
		for (size_t row = 0; row < thread->waits.count; row++) {
			struct tk_stored_wait stored = {.thread = t,
							.wait = thread->waits.items[row]};
			stored.endless = stored.wait.end_ns == TK_NO_TIME;
			if (!stored.endless)
				stored.duration_ns = (uint64_t)stored.wait.end_ns -
						     (uint64_t)stored.wait.start_ns;
			if (block.count == TK_BLOCK_MAX_ROWS)
				put_waits(writer, &block);
			TK_PUSH(block, stored);
		}
	}
	put_waits(writer, &block);
	free(block.items);
}

static void put_points(struct tk_chunk_writer *writer, uint64_t counter,
		       const struct tk_counter_point *points, size_t count)
{
	TK_AUTO(free) uint64_t *scratch = TK_NEW(uint64_t, count);
	TK_AUTO(free) double *values = TK_NEW(double, count);
	tk_block_begin(writer, TK_TABLE_POINTS, count);
	for (size_t row = 0; row < count; row++)
		scratch[row] = counter;
	tk_put_integers(writer, TK_COLUMN_KEY, scratch, count);
	for (size_t row = 0; row < count; row++) {
		scratch[row] = (uint64_t)points[row].time_ns;
		values[row] = points[row].value;
	}
	tk_put_integers(writer, TK_COLUMN_POINT_TIME, scratch, count);
	tk_put_reals(writer, TK_COLUMN_POINT_VALUE,
		     (struct tk_reals){.values = values, .count = count}, scratch);
	tk_block_end(writer);
	tk_chunk_write_if_full(writer);
}

void tk_write_events(struct tk_chunk_writer *writer, const struct tk_profile *profile)
{
	write_samples(writer, profile);
	write_markers(writer, profile);
	write_waits(writer, profile);
	for (size_t i = 0; i < profile->counters.count; i++) {
		const struct tk_counter *counter = &profile->counters.items[i];
		for (size_t done = 0; done < counter->points.count; done += TK_BLOCK_MAX_ROWS)
			put_points(writer, i, counter->points.items + done,
				   TK_MIN(counter->points.count - done, (size_t)TK_BLOCK_MAX_ROWS));
	}
}
