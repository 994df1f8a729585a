// Stores profiles in a fleet.
//
// Each attempt to store a recording has a random number, its `push`. Its stacks go first, then its
// samples under that number, and last the row of `recordings` that names it. Readers start from
// that row, and take one for each `id`, a hash of the content and of any --host or --time. So an
// attempt that fails at any point is never seen, and one that succeeds twice counts once.
#pragma once

#include "fleet/client.h"
#include "profile/profile.h"

// How files are to be pushed.
struct tk_push_options {
	TK_ARRAY(const char *) tags; // Each is "KEY=VALUE".
	const char *host;            // NULL for the profile's own, or else this machine's.
	uint32_t start_s;            // 0 for the profile's own, or else the file's time.
	uint32_t step_s;             // The length of a slice; 0 for the default.
	bool tells_warnings;         // Each file's are logged, as well as stored.
	bool is_part;                // Of a recording that is pushed as it goes.
};

struct tk_push_counts {
	size_t stored;
	size_t known; // They were there already, and stay as they were.
};

// Profiles are sent many at a time, because an insert costs ClickHouse much and a row little.
struct tk_batch *tk_batch_create(void);
void tk_batch_destroy(struct tk_batch *batch);
TK_DEFINE_AUTO(batch, struct tk_batch)

// Reads any profile. An error names the file, and leaves the batch as it was.
TK_MUST_USE struct tokay_error *tk_batch_add(struct tk_batch *batch, const char *path,
					     const struct tk_push_options *options);
bool tk_batch_is_full(const struct tk_batch *batch);

// Adds to `counts`. Whatever happens, the batch is then empty.
TK_MUST_USE struct tokay_error *tk_batch_push(struct tk_batch *batch, struct tk_fleet *fleet,
					      struct tk_push_counts *counts);
