// The symbols that simpleperf saves in perf.data, so that a recording can be read off the device.
#pragma once

#include "base/map.h"
#include "process/mappings.h"
#include "profile/profile.h"
#include "symbols/ranges.h"

enum {
	// In a mapping's protection: it is a method that ART compiled, and its symbol counts from
	// 0.
	TK_SIMPLEPERF_PROT_JIT = 0x4000
};

enum tk_simpleperf_file_type {
	TK_SIMPLEPERF_KERNEL,
	TK_SIMPLEPERF_KERNEL_MODULE,
	TK_SIMPLEPERF_ELF,
	TK_SIMPLEPERF_DEX,
};

struct tk_simpleperf_file {
	uint32_t type;
	uint64_t code_address; // Of its first executable segment, as its symbols count.
	// Where that segment is in the file, or in a module's memory. Old recordings do not tell.
	bool has_code_offset;
	uint64_t code_offset;
	struct tk_ranges symbols; // Each value is the id of a name.
};

// Zeroed, it is empty.
struct tk_simpleperf_symbols {
	TK_ARRAY(struct tk_simpleperf_file *) files;
	struct tk_map by_path;
};

void tk_simpleperf_symbols_release(struct tk_simpleperf_symbols *symbols);

// Reads the feature section "file", or with `protobuf`, "file2". It fails `in` if that is
// malformed.
void tk_simpleperf_symbols_read(struct tk_simpleperf_symbols *symbols, struct tk_profile *profile,
				struct tk_cursor *in, bool protobuf);

// NULL if the recording has nothing for that path.
const struct tk_simpleperf_file *tk_simpleperf_file_at(const struct tk_simpleperf_symbols *symbols,
						       tk_string_id path);

// Converts an address in `mapping` to one that the file's symbols go by.
uint64_t tk_simpleperf_address(const struct tk_simpleperf_file *file,
			       const struct tk_mapping *mapping, uint64_t address);

// The name at such an address; empty if there is none. `file` may be NULL.
tk_string_id tk_simpleperf_name(const struct tk_simpleperf_file *file, uint64_t address);
