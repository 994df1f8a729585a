// Splits a chunk into blocks, and decodes their columns.
#include "store/decode.h"

bool tk_block_next(struct tk_cursor *blocks, struct tk_block *out)
{
	*out = (struct tk_block){.table = tk_cursor_uleb(blocks)};
	uint64_t rows = tk_cursor_uleb(blocks);
	for (uint64_t column; (column = tk_cursor_uleb(blocks));) {
		struct tk_cursor bytes = tk_cursor_take(blocks, tk_cursor_uleb(blocks));
		if (column < TK_KNOWN_COLUMNS)
			out->columns[column] = bytes;
	}
	out->rows = (size_t)rows;
	return !blocks->failed && rows <= TK_BLOCK_MAX_ROWS;
}

static struct tk_column_reader open_integers(struct tk_block *block, struct tk_cursor in)
{
	unsigned form = tk_cursor_u8(&in);
	struct tk_column_reader column = {
		.stride = block->rows,
		.width = form & TK_FORM_WIDTH_MASK,
		.differences = form & TK_FORM_DIFFERENCES,
		.base = (uint64_t)tk_cursor_sleb(&in),
	};
	if (column.width)
		column.scale = tk_cursor_uleb(&in);
	if (column.differences)
		column.previous = (uint64_t)tk_cursor_sleb(&in);
	column.planes = tk_cursor_bytes(&in, column.width * block->rows);
	if (in.failed || (form & ~(unsigned)TK_FORM_DIFFERENCES) > sizeof(uint64_t)) {
		block->malformed = true;
		return (struct tk_column_reader){0};
	}
	return column;
}

struct tk_column_reader tk_block_integers(struct tk_block *block, unsigned column)
{
	if (!tk_block_has(block, column))
		return (struct tk_column_reader){0};
	return open_integers(block, block->columns[column]);
}

struct tk_column_reader tk_block_reals(struct tk_block *block, unsigned column)
{
	if (!tk_block_has(block, column))
		return (struct tk_column_reader){0};
	struct tk_cursor in = block->columns[column];
	unsigned mode = tk_cursor_u8(&in);
	uint64_t divisor = mode == TK_REAL_BITS ? 1 : tk_cursor_uleb(&in);
	if (mode > TK_REAL_QUOTIENT_WITH_DURATION || !divisor) {
		block->malformed = true;
		return (struct tk_column_reader){0};
	}
	struct tk_column_reader reals = open_integers(block, in);
	reals.mode = (enum tk_real_mode)mode;
	reals.divisor = (double)divisor;
	return reals;
}

// Inlined with a constant width, this becomes one vector loop.
TK_INLINE void join_planes(const struct tk_column_reader *column, unsigned width, size_t count,
			   uint64_t *restrict out)
{
	const uint8_t *restrict planes = column->planes;
	size_t stride = column->stride;
	for (size_t row = 0; row < count; row++) {
		uint32_t value = 0;
		for (unsigned plane = 0; plane < width; plane++)
			value |= (uint32_t)planes[plane * stride + row] << 8 * plane;
		out[row] = value;
	}
}

static void read_planes(struct tk_column_reader *column, size_t count, uint64_t *restrict out)
{
	if (column->width == 1)
		join_planes(column, 1, count, out);
	else if (column->width == 2)
		join_planes(column, 2, count, out);
	else if (column->width)
		join_planes(column, 3, count, out);
	else
		memset(out, 0, count * sizeof *out);

	for (unsigned plane = 3; plane < column->width; plane++) {
		const uint8_t *restrict bytes = column->planes + plane * column->stride;
		for (size_t row = 0; row < count; row++)
			out[row] |= (uint64_t)bytes[row] << 8 * plane;
	}
	if (column->width)
		column->planes += count;
}

// Sample times are mostly differences of one or two bytes, which this sums in a single pass.
TK_INLINE void sum_differences(struct tk_column_reader *column, unsigned width, size_t count,
			       uint64_t *restrict out)
{
	const uint8_t *restrict low = column->planes, *restrict high =
							      low + (width - 1) * column->stride;
	uint64_t base = column->base, scale = column->scale, previous = column->previous;
#pragma GCC unroll 4
	for (size_t row = 0; row < count; row++)
		out[row] = previous +=
			base + scale * (low[row] | (width > 1 ? (unsigned)high[row] << 8 : 0U));
	column->previous = previous;
	column->planes += count;
}

void tk_column_integers(struct tk_column_reader *column, size_t count, uint64_t *out)
{
	if (column->differences && column->width == 1) {
		sum_differences(column, 1, count, out);
		return;
	}
	if (column->differences && column->width == 2) {
		sum_differences(column, 2, count, out);
		return;
	}
	read_planes(column, count, out);
	uint64_t base = column->base, scale = column->scale, previous = column->previous;
	if (column->differences) {
		for (size_t row = 0; row < count; row++)
			out[row] = previous += base + scale * out[row];
		column->previous = previous;
	} else if (scale > 1 || (!scale && column->width)) {
		for (size_t row = 0; row < count; row++)
			out[row] = base + scale * out[row];
	} else if (base) {
		for (size_t row = 0; row < count; row++)
			out[row] += base;
	}
}

TK_INLINE void join_indexes(struct tk_column_reader *column, unsigned width, size_t count,
			    uint32_t added, uint32_t *restrict out)
{
	const uint8_t *restrict planes = column->planes;
	size_t stride = column->stride;
	for (size_t row = 0; row < count; row++) {
		uint32_t value = 0;
		for (unsigned plane = 0; plane < width; plane++)
			value |= (uint32_t)planes[plane * stride + row] << 8 * plane;
		out[row] = value + added;
	}
	column->planes += count;
}

void tk_column_indexes(struct tk_column_reader *column, size_t count, uint32_t added, uint32_t *out)
{
	bool plain = !column->differences && column->scale == 1;
	if (plain && column->width == 2) {
		join_indexes(column, 2, count, added + (uint32_t)column->base, out);
	} else if (plain && column->width == 3) {
		join_indexes(column, 3, count, added + (uint32_t)column->base, out);
	} else {
		uint64_t batch[TK_BATCH_ROWS];
		tk_column_integers(column, count, batch);
		for (size_t row = 0; row < count; row++)
			out[row] = (uint32_t)batch[row] + added;
	}
}

void tk_column_reals(struct tk_column_reader *column, size_t count, const int64_t *durations,
		     double *out)
{
	uint64_t integers[TK_BATCH_ROWS];
	tk_column_integers(column, count, integers);
	if (column->mode == TK_REAL_BITS) {
		memcpy(out, integers, count * sizeof *out);
		return;
	}
	if (durations && column->mode == TK_REAL_QUOTIENT_WITH_DURATION)
		for (size_t row = 0; row < count; row++)
			integers[row] += (uint64_t)durations[row];
	double divisor = column->divisor;
	for (size_t row = 0; row < count; row++)
		out[row] = (double)(int64_t)integers[row] / divisor;
}
