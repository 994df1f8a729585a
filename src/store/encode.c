// Encodes blocks, choosing for each column the form that makes it smallest.
#include "store/encode.h"

#include <math.h>

enum {
	// Shorter planes share an entropy table with their neighbours.
	SHORTEST_PLANE_BYTES = 128,
	// Differences hide repeated values from the compressor, so they must win clearly.
	DIFFERENCE_PENALTY_BITS = 3,
};

struct form {
	unsigned width;
	bool differences;
	uint64_t base;
	uint64_t scale;
	uint64_t start;
};

void tk_block_begin(struct tk_chunk_writer *writer, enum tk_table table, size_t rows)
{
	tk_buffer_uleb(&writer->blocks, table);
	tk_buffer_uleb(&writer->blocks, rows);
	writer->rows += rows;
}

void tk_block_end(struct tk_chunk_writer *writer)
{
	tk_buffer_byte(&writer->blocks, 0);
}

void tk_column_begin(struct tk_chunk_writer *writer, unsigned column, size_t size)
{
	tk_buffer_uleb(&writer->blocks, column);
	tk_buffer_uleb(&writer->blocks, size);
}

static unsigned bit_length(uint64_t value)
{
	return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static uint64_t signed_minimum(const uint64_t *values, size_t count)
{
	int64_t least = INT64_MAX;
	for (size_t row = 0; row < count; row++)
		least = TK_MIN(least, (int64_t)values[row]);
	return (uint64_t)least;
}

static bool differences_are_smaller(const uint64_t *values, size_t count)
{
	uint64_t least = signed_minimum(values, count);
	size_t plain_bits = 0, difference_bits = DIFFERENCE_PENALTY_BITS * count;
	for (size_t row = 1; row < count; row++) {
		uint64_t difference = values[row] - values[row - 1];
		plain_bits += bit_length(values[row] - least);
		difference_bits += bit_length((int64_t)difference < 0 ? -difference : difference);
	}
	return difference_bits < plain_bits;
}

static uint64_t common_divisor(const uint64_t *values, size_t count)
{
	uint64_t divisor = 0;
	for (size_t row = 0; row < count && divisor != 1; row++) {
		uint64_t larger = values[row];
		while (divisor) {
			uint64_t rest = larger % divisor;
			larger = divisor;
			divisor = rest;
		}
		divisor = larger;
	}
	return divisor;
}

// Replaces the values with the numbers that go in the planes.
static struct form reduce(uint64_t *values, size_t count)
{
	struct form form = {.differences = differences_are_smaller(values, count)};
	if (form.differences) {
		for (size_t row = count - 1; row; row--)
			values[row] -= values[row - 1];
		// The first difference is free to choose, so let it be like the others.
		form.start = values[0] - values[1];
		values[0] = values[1];
	}
	form.base = signed_minimum(values, count);
	for (size_t row = 0; row < count; row++)
		values[row] -= form.base;

	form.scale = common_divisor(values, count);
	for (size_t row = 0; form.scale > 1 && row < count; row++)
		values[row] /= form.scale;
	uint64_t all_bits = 0;
	for (size_t row = 0; row < count; row++)
		all_bits |= values[row];
	form.width = (bit_length(all_bits) + 7) / 8;
	return form;
}

// `head` holds what goes before the integers.
static void put_column(struct tk_chunk_writer *writer, unsigned column, struct tk_buffer *head,
		       uint64_t *values, size_t count)
{
	struct form form = reduce(values, count);
	tk_buffer_byte(head, (uint8_t)(form.width | (form.differences ? TK_FORM_DIFFERENCES : 0)));
	tk_buffer_sleb(head, (int64_t)form.base);
	if (form.width)
		tk_buffer_uleb(head, form.scale);
	if (form.differences)
		tk_buffer_sleb(head, (int64_t)form.start);

	tk_column_begin(writer, column, head->size + form.width * count);
	tk_buffer_put(&writer->blocks, head->data, head->size);
	for (unsigned plane = 0; plane < form.width; plane++) {
		if (count >= SHORTEST_PLANE_BYTES)
			tk_chunk_break(writer);
		uint8_t *bytes = (uint8_t *)tk_buffer_reserve(&writer->blocks, count);
		for (size_t row = 0; row < count; row++)
			bytes[row] = (uint8_t)(values[row] >> 8 * plane);
		writer->blocks.size += count;
	}
}

void tk_put_integers(struct tk_chunk_writer *writer, unsigned column, uint64_t *values,
		     size_t count)
{
	TK_AUTO(buffer) struct tk_buffer head = {0};
	put_column(writer, column, &head, values, count);
}

// Finds the integers that give exactly the values when divided, if there are such.
static bool find_dividends(struct tk_reals reals, uint64_t divisor, uint64_t *out)
{
	for (size_t row = 0; row < reals.count; row++) {
		double value = reals.values[row], product = rint(value * (double)divisor);
		if (!(fabs(product) < 0x1p62))
			return false;
		int64_t dividend = (int64_t)product;
		double decoded = (double)dividend / (double)divisor;
		if (decoded != value || signbit(decoded) != signbit(value))
			return false;
		out[row] = (uint64_t)dividend;
	}
	return true;
}

void tk_put_reals(struct tk_chunk_writer *writer, unsigned column, struct tk_reals reals,
		  uint64_t *scratch)
{
	enum tk_real_mode mode = TK_REAL_QUOTIENT;
	uint64_t divisor = reals.likely_divisor;
	if (divisor && find_dividends(reals, divisor, scratch)) {
		if (reals.durations)
			mode = TK_REAL_QUOTIENT_WITH_DURATION;
		for (size_t row = 0; reals.durations && row < reals.count; row++)
			scratch[row] -= reals.durations[row];
	} else if (find_dividends(reals, 1, scratch)) {
		divisor = 1;
	} else {
		mode = TK_REAL_BITS;
		memcpy(scratch, reals.values, reals.count * sizeof *scratch);
	}

	TK_AUTO(buffer) struct tk_buffer head = {0};
	tk_buffer_byte(&head, (uint8_t)mode);
	if (mode != TK_REAL_BITS)
		tk_buffer_uleb(&head, divisor);
	put_column(writer, column, &head, scratch, reals.count);
}

void tk_put_rows(struct tk_chunk_writer *writer, const struct tk_schema *schema, const void *rows,
		 size_t count)
{
	TK_AUTO(free) uint64_t *values = TK_NEW(uint64_t, count);
	tk_block_begin(writer, schema->table, count);
	for (size_t i = 0; i < schema->member_count; i++) {
		const struct tk_member *member = &schema->members[i];
		uint64_t all_bits = 0;
		for (size_t row = 0; row < count; row++)
			all_bits |= values[row] =
				tk_member_get(member, (const char *)rows + row * schema->row_size);
		if (all_bits)
			tk_put_integers(writer, member->column, values, count);
	}
	tk_block_end(writer);
}
