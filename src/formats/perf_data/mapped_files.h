// The files that the processes in perf.data had mapped, and where this machine has them now.
//
// A file is used only if it is the one that was recorded: it has the recorded build id or, if there
// is none, the recorded inode, and has not been written to since.
#pragma once

#include "formats/input/input.h"
#include "formats/perf_data/metadata.h"
#include "symbols/search.h"

enum tk_search_result {
	TK_MAPPED_NOT_SOUGHT,
	TK_MAPPED_FOUND,
	TK_MAPPED_MISSING,
	TK_MAPPED_CHANGED,
};

struct tk_mapped_file {
	tk_string_id path;
	tk_string_id build_id; // As the mapping's record gives it; mostly it does not.
	uint64_t inode;        // 0 if not told.
	bool is_jit_symbols;   // simpleperf's symbols for it count from address 0.
	enum tk_search_result result;
	char *found_path; // NULL for this machine's own vDSO.
};

// Set the first two fields, and zero the rest.
struct tk_mapped_files {
	struct tk_perfdata_metadata *metadata;
	const struct tk_input *in;

	TK_ARRAY(struct tk_mapped_file) rows;
	struct tk_map by_identity;
	struct tk_symbol_search *search;
};

void tk_mapped_files_release(struct tk_mapped_files *files);

// Returns the row for the file that a record maps.
uint32_t tk_mapped_files_add(struct tk_mapped_files *files, const struct tk_perf_mmap *mmap);

// In hexadecimal; empty if it is not known.
const char *tk_mapped_file_build_id(const struct tk_mapped_files *files, uint32_t row);

// Looks at its own path, in perf's build-id cache, and wherever symbols are searched for. May give
// NULL.
struct tk_binary_file *tk_mapped_file_open(struct tk_mapped_files *files, uint32_t row);

// Warns of those that were needed and not found.
void tk_mapped_files_warn(const struct tk_mapped_files *files);

// The path of a file in the folder that perf's cache has for a build id, or NULL. Free it.
char *tk_perf_cache_path(const char *build_id, const char *name);
