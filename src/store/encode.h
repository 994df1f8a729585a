// Encodes blocks: begin one, put its columns, and end it.
#pragma once

#include "store/chunk.h"
#include "store/schema.h"

void tk_block_begin(struct tk_chunk_writer *writer, enum tk_table table, size_t rows);
void tk_block_end(struct tk_chunk_writer *writer);

// Starts a column of `size` bytes, which the caller then puts in `writer->blocks`.
void tk_column_begin(struct tk_chunk_writer *writer, unsigned column, size_t size);

// Overwrites `values`. There must be at least one.
void tk_put_integers(struct tk_chunk_writer *writer, unsigned column, uint64_t *values,
		     size_t count);

struct tk_reals {
	const double *values;
	size_t count;
	uint64_t likely_divisor;   // Values are often whole numbers divided by this; may be 0.
	const uint64_t *durations; // Those whole numbers often equal these; may be NULL.
};

// `scratch` has room for as many integers as there are values.
void tk_put_reals(struct tk_chunk_writer *writer, unsigned column, struct tk_reals reals,
		  uint64_t *scratch);

// Puts at least one of a schema's structs as a whole block, without the columns that are all 0.
void tk_put_rows(struct tk_chunk_writer *writer, const struct tk_schema *schema, const void *rows,
		 size_t count);
