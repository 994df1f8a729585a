// Finds the line of an instruction in a code object's table of lines, which may come in pieces.
//
//	struct tk_python_line_search search = {minor, offset, first_line};
//	for (size_t at = 0; at < size && !search.is_done;)
//		at += tk_python_line_search(&search, table + at, size - at, true);
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	TK_PYTHON_LINE_ENTRY_BYTES = 32, // No entry is longer.
};

struct tk_python_line_search {
	unsigned minor;
	int64_t offset; // Of the instruction, in bytes from the end of the entries so far.
	// The answer. An instruction that has no line, as some jumps do, gets the one before it.
	int64_t line;
	bool is_done;
};

// Takes the whole entries in `bytes`, and returns their size. Unless it is the last, a piece must
// have room for the longest entry.
size_t tk_python_line_search(struct tk_python_line_search *search, const uint8_t *bytes,
			     size_t size, bool is_last);
