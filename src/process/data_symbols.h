// The variables of a binary, by address. The file is read, not mapped, and nothing in it is
// trusted.
#pragma once

#include <stdint.h>

struct tk_data_symbol {
	uint64_t offset; // From where the start of the file is loaded.
	uint64_t size;
	const char *name; // As the linker has it.
};

// Reads the symbols of those that can be written. A stripped binary's come from its debug file in
// /usr/lib/debug, or else are those that it exports. With -1, or on failure, the table is empty.
struct tk_data_symbols *tk_data_symbols_read(int fd);
void tk_data_symbols_destroy(struct tk_data_symbols *symbols);

// The variable that holds the byte at `offset`, or NULL.
const struct tk_data_symbol *tk_data_symbols_find(const struct tk_data_symbols *symbols,
						  uint64_t offset);
