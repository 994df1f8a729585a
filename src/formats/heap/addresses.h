// Names the addresses of a jemalloc or gperftools dump, from the copy of /proc/PID/maps at its end.
#pragma once

#include <time.h>

#include "base/map.h"
#include "formats/heap/values.h"
#include "formats/input/slice.h"

// Set `profile` and `dumped`, and zero the rest.
struct tk_heap_addresses {
	struct tk_profile *profile;
	struct timespec dumped; // When the dump was last written; zero if that is unknown.

	// The rest is private.
	TK_ARRAY(struct tk_heap_mapping) mappings;
	TK_ARRAY(struct tk_heap_file) files;
	struct tk_map file_by_path;
	struct tk_map symbol_by_address;
	struct tk_map frame_by_address;
	TK_ARRAY(struct tk_heap_frame) frames;
	struct tk_symbol_search *search;
};

void tk_heap_addresses_release(struct tk_heap_addresses *addresses);

// Takes a line of /proc/PID/maps. False if it is not one.
bool tk_heap_add_mapping(struct tk_heap_addresses *addresses, struct tk_slice line);

// Takes a name that the dump itself has for an address: "OUTER--INLINED--INLINED".
void tk_heap_add_symbol(struct tk_heap_addresses *addresses, uint64_t address,
			struct tk_slice names);

// The frame of a return address. Add all mappings and symbols first.
struct tk_heap_frame tk_heap_frame_at(struct tk_heap_addresses *addresses, uint64_t return_address);

// The path of the first file that has code, which is the program; empty if there is none.
tk_string_id tk_heap_program(const struct tk_heap_addresses *addresses);
