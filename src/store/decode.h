// Splits a chunk into blocks, and decodes their columns.
#pragma once

#include "base/error.h"
#include "store/format.h"

// Rows are decoded in batches this long, which stay in the fastest cache.
enum {
	TK_BATCH_ROWS = 1024
};

struct tk_block {
	uint64_t table;
	size_t rows;
	struct tk_cursor columns[TK_KNOWN_COLUMNS]; // Zeroed where left out.
	bool malformed;                             // Set when a bad column is opened.
};

// Steps over the next block. Returns false if it is malformed.
bool tk_block_next(struct tk_cursor *blocks, struct tk_block *out);

TK_INLINE bool tk_block_has(const struct tk_block *block, unsigned column)
{
	return block->columns[column].at;
}

// A place in a column of integers or reals.
struct tk_column_reader {
	const uint8_t *planes;
	size_t stride;
	unsigned width;
	bool differences;
	uint64_t base;
	uint64_t scale;
	uint64_t previous;

	enum tk_real_mode mode;
	double divisor;
};

// A column that is left out or malformed reads as zeros.
struct tk_column_reader tk_block_integers(struct tk_block *block, unsigned column);
struct tk_column_reader tk_block_reals(struct tk_block *block, unsigned column);

TK_INLINE bool tk_column_is_constant(const struct tk_column_reader *column)
{
	return !column->width && !column->differences;
}

// These give the next `count` rows, which the block must have.
void tk_column_integers(struct tk_column_reader *column, size_t count, uint64_t *out);
// The low 32 bits of each, plus `added`. At most a batch.
void tk_column_indexes(struct tk_column_reader *column, size_t count, uint32_t added,
		       uint32_t *out);
// At most a batch. `durations` are those of the same rows; NULL stands for zeros.
void tk_column_reals(struct tk_column_reader *column, size_t count, const int64_t *durations,
		     double *out);

TK_INLINE uint64_t tk_column_integer(struct tk_column_reader *column)
{
	uint64_t value;
	tk_column_integers(column, 1, &value);
	return value;
}
