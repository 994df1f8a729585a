// Finds the entry of .eh_frame (an FDE) that describes an address.
#pragma once

#include "unwind/target.h"

struct tk_fde {
	uint64_t start; // Of the function, or of one part of it.
	uint64_t end;
	struct tk_cursor common_program; // The CIE's, which runs first.
	struct tk_cursor program;
	uint64_t code_alignment;
	int64_t data_alignment;
	uint64_t frames_start; // The address of the programs' origin.
	uint8_t pointer_encoding;
	bool signal;
};

bool tk_fde_find(const struct tk_unwind_module *module, uint64_t address, struct tk_fde *out);

// Reads an address from the FDE's program.
uint64_t tk_fde_read_address(const struct tk_fde *fde, struct tk_cursor *in);

// What .eh_frame_hdr says.
struct tk_fde_index {
	uint64_t eh_frame_hdr;
	uint64_t eh_frame;
	uint64_t count; // 0 if it has no table.
	// Sorted pairs of a function's address and its FDE's, both counted from the header.
	const uint8_t *table;
};

bool tk_fde_index_open(const struct tk_window *frames, uint64_t eh_frame_hdr,
		       struct tk_fde_index *out);

TK_INLINE int64_t tk_fde_index_cell(const struct tk_fde_index *index, uint64_t row, uint64_t column)
{
	int32_t cell;
	__builtin_memcpy(&cell, index->table + 8 * row + 4 * column, sizeof cell);
	return cell;
}

// The address of a row's FDE.
TK_INLINE uint64_t tk_fde_index_entry(const struct tk_fde_index *index, uint64_t row)
{
	return index->eh_frame_hdr + (uint64_t)tk_fde_index_cell(index, row, 1);
}
