// The table that Go's runtime keeps of its functions, .gopclntab, which stripping leaves in place.
// It gives their names, lines, inlined calls and frame sizes. Go 1.18 and later.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// NULL if the file has none. The table is a copy; `fd` stays the caller's.
struct tk_go_table *tk_go_table_read(int fd);
void tk_go_table_destroy(struct tk_go_table *table);

struct tk_go_function {
	const char *name;
	uint64_t start;
	uint64_t end;
	// At the address asked for: how far the stack pointer has moved since the function began.
	uint32_t frame_bytes;
	bool outermost;      // It has no caller.
	bool switches_stack; // So `frame_bytes` may mean nothing.
};

// Addresses are the ELF file's own.
bool tk_go_table_find(const struct tk_go_table *table, uint64_t address,
		      struct tk_go_function *out);
