// The snapshots that tokay names itself, and the markers that call for one.
#include "record/output/snapshots.h"

#include <inttypes.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/log.h"
#include "process/clock.h"
#include "profile/loop_calls.h"

#define SUFFIX ".tokay"

struct tk_snapshots {
	const struct tk_snapshot_options *options;
	int64_t spacing_ns;
	uint64_t number;
	int64_t next_ns;
	char *reason;          // The first marker since the last snapshot.
	uint64_t more;         // How many followed it.
	TK_ARRAY(char *) kept; // Oldest first.
};

struct tk_snapshots *tk_snapshots_create(const struct tk_snapshot_options *options,
					 int64_t spacing_ns)
{
	struct tk_snapshots *snapshots = TK_NEW(struct tk_snapshots, 1);
	*snapshots = (struct tk_snapshots){.options = options, .spacing_ns = spacing_ns};
	return snapshots;
}

void tk_snapshots_destroy(struct tk_snapshots *snapshots)
{
	if (!snapshots)
		return;
	for (size_t i = 0; i < snapshots->kept.count; i++)
		free(snapshots->kept.items[i]);
	free(snapshots->kept.items);
	free(snapshots->reason);
	free(snapshots);
}

struct tk_snapshot *tk_snapshots_next(struct tk_snapshots *snapshots, const char *recording_path)
{
	size_t stem = strlen(recording_path);
	if (stem > strlen(SUFFIX) && !strcmp(recording_path + stem - strlen(SUFFIX), SUFFIX))
		stem -= strlen(SUFFIX);
	struct tk_snapshot *snapshot = TK_NEW(struct tk_snapshot, 1);
	snapshot->owner = snapshots;
	do {
		free(snapshot->path);
		snapshot->path = tk_format("%.*s.%" PRIu64 SUFFIX, (int)stem, recording_path,
					   ++snapshots->number);
	} while (!lstat(snapshot->path, &(struct stat){0}));
	return snapshot;
}

static void look_at(struct tk_snapshots *snapshots, const struct tk_profile *profile,
		    const struct tk_thread *thread, const struct tk_marker *marker)
{
	const char *name = tk_string(profile, marker->name);
	int64_t length_ns = marker->end_ns == TK_NO_TIME ? 0 : marker->end_ns - marker->start_ns;
	struct tk_loop_calls run;
	if (tk_loop_calls_get(thread, marker, &run) && run.turn_ns >= run.jank_ns) {
		name = TK_JANK_NAME;
		length_ns = run.turn_ns;
	}
	for (size_t i = 0; i < snapshots->options->triggers.count; i++) {
		const struct tk_trigger *trigger = &snapshots->options->triggers.items[i];
		if ((trigger->longer_than_ns && length_ns <= trigger->longer_than_ns) ||
		    strcasecmp(name, trigger->name) != 0)
			continue;
		if (snapshots->reason)
			snapshots->more++;
		else if (length_ns)
			snapshots->reason =
				tk_format("%s, %.1f ms", name, (double)length_ns / TK_MS);
		else
			snapshots->reason = tk_strdup(name);
		return;
	}
}

struct tk_snapshot *tk_snapshots_watch(struct tk_snapshots *snapshots, const char *recording_path,
				       const struct tk_profile *profile, bool now)
{
	for (size_t t = 0; snapshots->options->triggers.count && t < profile->threads.count; t++)
		for (size_t i = 0; i < profile->threads.items[t].markers.count; i++)
			look_at(snapshots, profile, &profile->threads.items[t],
				&profile->threads.items[t].markers.items[i]);
	if (!snapshots->reason || (!now && profile->duration_ns < snapshots->next_ns))
		return NULL;

	struct tk_snapshot *snapshot = tk_snapshots_next(snapshots, recording_path);
	TK_AUTO(free) char *reason = TK_TAKE(snapshots->reason);
	snapshot->reason = snapshots->more
				   ? tk_format("%s, and %" PRIu64 " more", reason, snapshots->more)
				   : TK_TAKE(reason);
	snapshots->more = 0;
	snapshots->next_ns = profile->duration_ns + snapshots->spacing_ns;
	return snapshot;
}

static void keep(struct tk_snapshots *snapshots, const char *path)
{
	if (!snapshots->options->most_kept)
		return;
	TK_PUSH(snapshots->kept, tk_strdup(path));
	if (snapshots->kept.count <= (size_t)snapshots->options->most_kept)
		return;
	TK_AUTO(free) char *oldest = snapshots->kept.items[0];
	memmove(snapshots->kept.items, snapshots->kept.items + 1,
		--snapshots->kept.count * sizeof oldest);
	if (!unlink(oldest))
		tk_log(TK_LOG_NOTE, "removed %s; --keep-snapshots keeps more", oldest);
}

void tk_snapshot_saved(void *context, struct tokay_error *error)
{
	struct tk_snapshot *snapshot = context;
	if (error) {
		tk_log(TK_LOG_WARNING, "%s; there is no snapshot", error->message);
	} else if (snapshot->reason) {
		tk_log(TK_LOG_NOTE, "saved %s (%s)", snapshot->path, snapshot->reason);
		keep(snapshot->owner, snapshot->path);
	} else {
		tk_log(TK_LOG_NOTE, "saved %s", snapshot->path);
	}
	tk_error_destroy(error);
	free(snapshot->reason);
	free(snapshot->path);
	free(snapshot);
}
