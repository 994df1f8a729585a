// JsonSlabs (JSLB), the binary container of samply and the Firefox Profiler.
//
// A file is a table of slabs, each of them JSON or an array of numbers. One JSON slab is the root,
// and in any of them {"$s": N} stands for slab N.
#pragma once

#include "formats/json/reader.h"

#define TK_JSLB_MAGIC "\xdc\xdfJSLB"

struct tk_jslb {
	struct tk_cursor file;
	struct tk_cursor table;
	uint32_t slab_count;
	uint32_t root;
};

struct tk_jslb_slab {
	uint32_t type;
	size_t item_bytes;      // 0 for JSON.
	struct tk_cursor bytes; // As many as the file has.
	bool cut;
};

// Checks the header and the table.
TK_MUST_USE struct tokay_error *tk_jslb_open(struct tk_cursor file, struct tk_jslb *out);

TK_ERROR struct tokay_error *tk_jslb_cut_error(const struct tk_jslb *jslb);

// `index` is below the count.
struct tk_jslb_slab tk_jslb_slab(const struct tk_jslb *jslb, uint32_t index);

// Writes each number of a slab that is not JSON.
void tk_jslb_get_numbers(struct tk_jslb_slab slab, double *out);
