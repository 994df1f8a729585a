// The snapshots that tokay names itself, FILE.1.tokay and so on, and the markers that call for one.
#pragma once

#include "profile/profile.h"

struct tk_trigger {
	char *name;             // A marker's, in any letter case.
	int64_t longer_than_ns; // With 0, instants count too.
};

struct tk_snapshot_options {
	TK_ARRAY(struct tk_trigger) triggers;
	int64_t most_kept; // Of those that markers called for; 0 for all.
};

struct tk_snapshots;

// Markers call for at most one in each `spacing_ns`. `options` must outlive the result.
struct tk_snapshots *tk_snapshots_create(const struct tk_snapshot_options *options,
					 int64_t spacing_ns);
void tk_snapshots_destroy(struct tk_snapshots *snapshots);

// A snapshot that is being saved. Pass it, as the context, to tk_snapshot_saved().
struct tk_snapshot {
	struct tk_snapshots *owner;
	char *path;
	char *reason; // NULL if the user asked for it.
};

// Takes the next free name beside `recording_path`.
struct tk_snapshot *tk_snapshots_next(struct tk_snapshots *snapshots, const char *recording_path);

// Looks at markers that are about to be written, and gives a snapshot to take, or NULL. With `now`,
// none is put off.
struct tk_snapshot *tk_snapshots_watch(struct tk_snapshots *snapshots, const char *recording_path,
				       const struct tk_profile *profile, bool now);

// Tells the user, removes the oldest if there are too many, and frees both arguments.
void tk_snapshot_saved(void *snapshot, struct tokay_error *error);
