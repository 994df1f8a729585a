// Reads what a script says of its functions: its path, its lines and its source map.
#pragma once

#include "runtimes/v8/heap.h"

struct tk_v8_script {
	uint64_t object;
	uint64_t key; // It stays the same when the collector moves the script.
};

struct tk_v8_script tk_v8_script_of(struct tk_v8_heap *heap, uint64_t object);

// Both count from 1, and are 0 if unknown.
struct tk_v8_place {
	uint32_t line;
	uint32_t column;
};

struct tk_v8_place tk_v8_find_place(struct tk_v8_heap *heap, struct tk_v8_script script,
				    int32_t offset);

// Appends the rest of a string as UTF-8.
void tk_v8_append_string(struct tk_name_draft *draft, enum tk_name_part part,
			 struct tk_v8_reader *string);
// Appends the script's name. A file: URL becomes a path.
void tk_v8_append_path(struct tk_name_draft *draft, struct tk_v8_heap *heap,
		       struct tk_v8_script script);

// The number of the name that describes the script's source map.
uint32_t tk_v8_source_map(struct tk_v8_heap *heap, struct tk_v8_script script);
