// Decodes blocks of samples, markers, waits and counter points.
#include "store/read_events.h"

#include "store/prefault.h"

struct sample_columns {
	struct tk_column_reader start;
	struct tk_column_reader stack;
	struct tk_column_reader duration;
	struct tk_column_reader state;
	struct tk_column_reader values[TK_MAX_VALUES];
	uint32_t values_present; // A bit for each.
};

static bool is_all_zeros(const struct tk_column_reader *column)
{
	return tk_column_is_constant(column) && !column->base;
}

// The next three leave a column NULL for as long as it holds only its default.

static void read_durations(struct tk_column_reader *column, struct tk_samples *samples,
			   size_t count)
{
	if (!samples->duration_ns && is_all_zeros(column))
		return;
	uint64_t batch[TK_BATCH_ROWS];
	tk_column_integers(column, count, batch);
	for (size_t i = 0; !samples->duration_ns && i < count; i++)
		tk_samples_set_duration(samples, samples->count + i, (int64_t)batch[i]);
	if (samples->duration_ns)
		memcpy(samples->duration_ns + samples->count, batch, count * sizeof *batch);
}

static void read_states(struct tk_column_reader *column, struct tk_samples *samples, size_t count)
{
	if (!samples->state && is_all_zeros(column))
		return;
	uint64_t batch[TK_BATCH_ROWS];
	tk_column_integers(column, count, batch);
	for (size_t i = 0; !samples->state && i < count; i++)
		tk_samples_set_state(samples, samples->count + i, (uint8_t)batch[i]);
	uint8_t *states = samples->state;
	for (size_t i = 0, first = samples->count; states && i < count; i++)
		states[first + i] = (uint8_t)batch[i];
}

static void read_values(struct tk_column_reader *column, struct tk_samples *samples, uint32_t value,
			size_t count)
{
	double batch[TK_BATCH_ROWS];
	tk_column_reals(column, count,
			samples->duration_ns ? samples->duration_ns + samples->count : NULL, batch);
	for (size_t i = 0; !samples->values[value] && i < count; i++)
		tk_samples_set_value(samples, samples->count + i, value, batch[i]);
	if (samples->values[value])
		memcpy(samples->values[value] + samples->count, batch, count * sizeof *batch);
}

// Appends at most a batch.
static void read_run(struct sample_columns *columns, struct tk_samples *samples, size_t count)
{
	tk_samples_reserve(samples, samples->count + count);
	tk_column_integers(&columns->start, count, (uint64_t *)samples->start_ns + samples->count);

	tk_column_indexes(&columns->stack, count, TK_NONE, &samples->stack[samples->count].i);

	read_durations(&columns->duration, samples, count);
	read_states(&columns->state, samples, count);
	for (uint32_t left = columns->values_present; left; left &= left - 1) {
		uint32_t value = (uint32_t)__builtin_ctz(left);
		read_values(&columns->values[value], samples, value, count);
	}
	samples->count += count;
}

static void open_samples(struct tk_block *block, struct sample_columns *out)
{
	out->start = tk_block_integers(block, TK_COLUMN_SAMPLE_START);
	out->stack = tk_block_integers(block, TK_COLUMN_SAMPLE_STACK);
	out->duration = tk_block_integers(block, TK_COLUMN_SAMPLE_DURATION);
	out->state = tk_block_integers(block, TK_COLUMN_SAMPLE_STATE);
	out->values_present = 0;
	for (uint32_t value = 0; value < TK_MAX_VALUES; value++) {
		if (!tk_block_has(block, TK_COLUMN_SAMPLE_VALUES + value))
			continue;
		out->values[value] = tk_block_reals(block, TK_COLUMN_SAMPLE_VALUES + value);
		out->values_present |= 1U << value;
	}
}

static void prepare_rows(struct tk_samples *samples, size_t rows)
{
	tk_samples_reserve(samples, samples->count + rows);
	tk_prefault(samples->start_ns + samples->count, rows * sizeof *samples->start_ns);
	tk_prefault(samples->stack + samples->count, rows * sizeof *samples->stack);
}

void tk_read_samples(struct tk_profile *profile, struct tk_block *block)
{
	struct sample_columns columns;
	open_samples(block, &columns);
	struct tk_column_reader keys = tk_block_integers(block, TK_COLUMN_KEY);
	bool one_thread = tk_column_is_constant(&keys);
	if (one_thread && keys.base < profile->threads.count)
		prepare_rows(&profile->threads.items[keys.base].samples, block->rows);

	for (size_t done = 0; done < block->rows; done += TK_BATCH_ROWS) {
		uint64_t threads[TK_BATCH_ROWS];
		size_t count = TK_MIN(block->rows - done, TK_COUNT(threads));
		tk_column_integers(&keys, one_thread ? 1 : count, threads);
		for (size_t begin = 0, end; begin < count; begin = end) {
			end = one_thread ? count : begin + 1;
			while (end < count && threads[end] == threads[begin])
				end++;
			if (threads[begin] >= profile->threads.count) {
				block->malformed = true;
				return;
			}
			read_run(&columns, &profile->threads.items[threads[begin]].samples,
				 end - begin);
		}
	}
}

void tk_read_points(struct tk_profile *profile, struct tk_block *block)
{
	struct tk_column_reader keys = tk_block_integers(block, TK_COLUMN_KEY);
	struct tk_column_reader times = tk_block_integers(block, TK_COLUMN_POINT_TIME);
	struct tk_column_reader values = tk_block_reals(block, TK_COLUMN_POINT_VALUE);
	for (size_t row = 0; row < block->rows; row++) {
		uint64_t counter = tk_column_integer(&keys);
		if (counter >= profile->counters.count) {
			block->malformed = true;
			return;
		}
		struct tk_counter_point point = {.time_ns = (int64_t)tk_column_integer(&times)};
		tk_column_reals(&values, 1, NULL, &point.value);
		TK_PUSH(profile->counters.items[counter].points, point);
	}
}

void tk_read_fields(struct tk_block *block, tk_stored_fields *fields)
{
	TK_RESERVE(*fields, block->rows);
	fields->count = block->rows;
	tk_schema_clear(&tk_field_schema, fields->items, fields->count);
	tk_schema_decode(&tk_field_schema, block, fields->items, NULL);
}

static void add_field(struct tk_thread *thread, const struct tk_stored_field *stored)
{
	if (stored->type > TK_FIELD_NUMBER)
		return;
	struct tk_field field = {.key = stored->key, .type = (enum tk_field_type)stored->type};
	if (field.type <= TK_FIELD_PATH)
		field.text = stored->text;
	else if (field.type == TK_FIELD_NUMBER)
		field.number = stored->number;
	else
		field.integer = stored->integer;
	TK_PUSH(thread->fields, field);
}

void tk_read_markers(struct tk_profile *profile, struct tk_block *block, tk_stored_fields *fields)
{
	TK_AUTO(free) struct tk_stored_marker *rows = TK_NEW(struct tk_stored_marker, block->rows);
	tk_schema_clear(&tk_marker_schema, rows, block->rows);
	tk_schema_decode(&tk_marker_schema, block, rows, NULL);

	size_t next_field = 0;
	for (const struct tk_stored_marker *row = rows; row < rows + block->rows; row++) {
		struct tk_marker marker = row->marker;
		if (row->thread >= profile->threads.count ||
		    marker.field_count > fields->count - next_field) {
			block->malformed = true;
			break;
		}
		struct tk_thread *thread = &profile->threads.items[row->thread];
		marker.end_ns = row->instant
					? TK_NO_TIME
					: (int64_t)((uint64_t)marker.start_ns + row->duration_ns);
		marker.first_field = (uint32_t)thread->fields.count;
		for (size_t i = 0; i < row->marker.field_count; i++)
			add_field(thread, &fields->items[next_field++]);
		marker.field_count = (uint16_t)(thread->fields.count - marker.first_field);
		TK_PUSH(thread->markers, marker);
	}
	fields->count = 0;
}

void tk_read_waits(struct tk_profile *profile, struct tk_block *block)
{
	TK_AUTO(free) struct tk_stored_wait *rows = TK_NEW(struct tk_stored_wait, block->rows);
	tk_schema_clear(&tk_wait_schema, rows, block->rows);
	tk_schema_decode(&tk_wait_schema, block, rows, NULL);
	for (const struct tk_stored_wait *row = rows; row < rows + block->rows; row++) {
		if (row->thread >= profile->threads.count) {
			block->malformed = true;
			return;
		}
		struct tk_wait wait = row->wait;
		wait.end_ns = row->endless ? TK_NO_TIME
					   : (int64_t)((uint64_t)wait.start_ns + row->duration_ns);
		TK_PUSH(profile->threads.items[row->thread].waits, wait);
	}
}
