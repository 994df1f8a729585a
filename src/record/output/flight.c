// Decides when a recording is written, cut into segments, trimmed and saved.
#include "record/output/flight.h"

#include "record/output/pauses.h"
#include "record/output/rotation.h"
#include "record/output/thread_choice.h"
#include "record/system/recording_clock.h"
#include "stacks/symbolizer.h"

#define SNAPSHOT_SPACING_NS (10 * TK_SECOND)
#define SHORTEST_SEGMENT_NS (100 * TK_MS)
// A segment or a snapshot must hold its own names, so it is put off until the symbolizer has caught
// up.
#define NAMES_STEP_NS (5 * TK_MS)
#define NAMES_LAST_CHANCE_NS (100 * TK_MS)
#define NAMES_PATIENCE_NS (10 * TK_SECOND)

enum {
	SEGMENTS_KEPT = 4,
	MOST_TABLE_BYTES = 32 << 20,
};

struct request {
	char *path;
	tk_saved_function *saved;
	void *context;
};

struct tk_flight {
	struct tk_flight_options options;
	struct tk_recording *recording;
	struct tk_segmented_file *output;
	tk_pauses pauses;
	struct tk_snapshots *snapshots;
	TK_ARRAY(struct request) requests;

	int64_t stepped_ns;
	int64_t recorded_ns; // Stands still in a pause. A segment's label is this at its start.
	int64_t put_off_ns;  // How long a segment or snapshot has waited for names.
};

static bool has_segments(const struct tk_flight_options *options)
{
	return options->keep_last_ns || options->max_bytes || options->every_ns;
}

bool tk_flight_has_segments(const struct tk_flight *flight)
{
	return has_segments(&flight->options);
}

struct tokay_error *tk_flight_create(const struct tk_flight_options *options,
				     struct tk_recording *recording,
				     struct tk_segmented_file *output, struct tk_flight **out)
{
	if ((has_segments(options) || options->snapshots.triggers.count) &&
	    !tk_segmented_file_is_file(output))
		return tk_error_usage("%s: a flight recorder needs a file, not a device or pipe",
				      tk_segmented_file_path(output));
	struct tk_flight *flight = *out = TK_NEW(struct tk_flight, 1);
	*flight = (struct tk_flight){.options = *options, .recording = recording, .output = output};
	flight->snapshots = tk_snapshots_create(&flight->options.snapshots, SNAPSHOT_SPACING_NS);
	tk_segmented_file_limit(output, options->max_bytes);
	tk_pauses_set(&flight->pauses, options->paused, 0);
	recording->paused = options->paused;
	return NULL;
}

static struct request take_request(struct tk_flight *flight)
{
	struct request request = flight->requests.items[0];
	memmove(flight->requests.items, flight->requests.items + 1,
		--flight->requests.count * sizeof request);
	return request;
}

void tk_flight_destroy(struct tk_flight *flight)
{
	if (!flight)
		return;
	while (flight->requests.count) {
		struct request request = take_request(flight);
		request.saved(request.context,
			      tk_error("%s: cannot save: the recording has stopped", request.path));
		free(request.path);
	}
	tk_segmented_file_abandon_saves(flight->output);
	tk_snapshots_destroy(flight->snapshots);
	free(flight->requests.items);
	free(flight->pauses.items);
	free(flight);
}

void tk_flight_pause(struct tk_flight *flight, bool paused)
{
	uint64_t now_ns = (uint64_t)tk_monotonic_ns();
	tk_pauses_set(&flight->pauses, paused, tk_recording_time(flight->recording, now_ns));
	flight->recording->was_paused |= flight->recording->paused;
	flight->recording->paused = paused;
	tk_pauses_follow(&flight->pauses, flight->recording, false);
}

void tk_flight_save(struct tk_flight *flight, const char *path, tk_saved_function *saved,
		    void *context)
{
	TK_PUSH(flight->requests, {tk_strdup(path), saved, context});
}

static void take(struct tk_flight *flight, struct tk_snapshot *snapshot)
{
	if (snapshot)
		tk_flight_save(flight, snapshot->path, tk_snapshot_saved, snapshot);
}

void tk_flight_snapshot(struct tk_flight *flight)
{
	take(flight, tk_snapshots_next(flight->snapshots, tk_segmented_file_path(flight->output)));
}

static void begin_saves(struct tk_flight *flight)
{
	while (flight->requests.count) {
		struct request request = take_request(flight);
		tk_segmented_file_save(flight->output, request.path, request.saved,
				       request.context);
		free(request.path);
	}
}

// With `all`, no marker of a pause and no snapshot is left for a later write.
static struct tokay_error *write_out(struct tk_flight *flight, bool all)
{
	struct tk_recording *recording = flight->recording;
	struct tk_profile *profile = recording->profile;
	profile->duration_ns = recording->now_ns;
	tk_choose_threads(recording);
	tk_profile_match_frees(profile);
	tk_pauses_apply(&flight->pauses, recording, all);
	take(flight, tk_snapshots_watch(flight->snapshots, tk_segmented_file_path(flight->output),
					profile, all));

	struct tokay_error *error = tk_segmented_file_append(flight->output, profile);
	tk_profile_clear_events(profile);
	return error;
}

struct tokay_error *tk_flight_write(struct tk_flight *flight)
{
	return write_out(flight, false);
}

static struct tk_segment last_segment(const struct tk_flight *flight)
{
	size_t count;
	const struct tk_segment *segments = tk_segmented_file_segments(flight->output, &count);
	return segments[count - 1];
}

// Roughly, with their indexes and the writer's copies.
static size_t table_bytes(const struct tk_profile *profile)
{
	return (size_t)profile->stacks.count * 24 + profile->frames.rows.count * 96 +
	       (profile->strings.texts.count + profile->funcs.rows.count) * 96 +
	       (profile->threads.count + profile->processes.count) * 2 * sizeof(struct tk_thread);
}

static bool fills(const struct tk_flight *flight, int64_t shares)
{
	int64_t bytes = tk_segmented_file_bytes(flight->output) - last_segment(flight).offset;
	return flight->options.max_bytes &&
	       bytes >= flight->options.max_bytes / SEGMENTS_KEPT * shares;
}

static bool is_segment_due(const struct tk_flight *flight)
{
	const struct tk_flight_options *options = &flight->options;
	const struct tk_profile *profile = flight->recording->profile;
	int64_t age_ns = flight->recording->now_ns - profile->segment_start_ns;
	if (!has_segments(options) || age_ns < SHORTEST_SEGMENT_NS)
		return false;
	int64_t recorded_ns = flight->recorded_ns - last_segment(flight).label;
	return (options->keep_last_ns && recorded_ns >= options->keep_last_ns / SEGMENTS_KEPT) ||
	       (options->every_ns && age_ns >= options->every_ns) || fills(flight, 1) ||
	       table_bytes(profile) >= MOST_TABLE_BYTES;
}

static struct tokay_error *end_segment(struct tk_flight *flight)
{
	const struct tk_flight_options *options = &flight->options;
	TK_AUTO(buffer) struct tk_buffer segment = {0};
	TK_TRY(tk_segmented_file_end_segment(flight->output, options->on_part ? &segment : NULL));
	if (options->on_part)
		options->on_part(options->context, segment.data, segment.size);
	return NULL;
}

static struct tokay_error *next_segment(struct tk_flight *flight)
{
	TK_TRY(end_segment(flight));
	// Even a pause of days must not pile up segments that hold only tables.
	if (flight->recorded_ns == last_segment(flight).label)
		flight->recorded_ns += flight->options.keep_last_ns / SEGMENTS_KEPT;
	tk_recording_rotate(flight->recording);
	tk_segmented_file_begin_segment(flight->output, flight->recorded_ns);
	return write_out(flight, false);
}

static size_t count_expired(const struct tk_flight *flight, bool finally)
{
	const struct tk_flight_options *options = &flight->options;
	size_t count, expired = 0;
	const struct tk_segment *segments = tk_segmented_file_segments(flight->output, &count);
	if (!options->keep_last_ns)
		return options->max_bytes || tk_segmented_file_path(flight->output) ? 0 : count - 1;
	while (expired + 1 < count &&
	       flight->recorded_ns - segments[expired + 1].label >= options->keep_last_ns)
		expired++;
	// Dropping copies all the rest, so it waits until it is worth that.
	bool worth = segments[expired].label - segments[0].label >=
		     options->keep_last_ns / SEGMENTS_KEPT / 2;
	return worth || finally ? expired : 0;
}

// The output keeps to the limit by itself, but copies all at once. Starting early spreads that out.
static size_t count_surplus(const struct tk_flight *flight)
{
	int64_t most = flight->options.max_bytes, bytes = tk_segmented_file_bytes(flight->output);
	size_t count, surplus = 0;
	const struct tk_segment *segments = tk_segmented_file_segments(flight->output, &count);
	// The last segment may have just begun, so the one before it stays if it can.
	while (most && surplus + 2 < count && bytes - segments[surplus].offset > most - most / 8)
		surplus++;
	return surplus;
}

static struct tokay_error *trim(struct tk_flight *flight, bool finally)
{
	size_t surplus = finally ? 0 : count_surplus(flight);
	TK_TRY(tk_segmented_file_drop(flight->output,
				      TK_MAX(count_expired(flight, finally), surplus)));
	return tk_segmented_file_work(flight->output, finally);
}

static bool has_names(struct tk_flight *flight, int64_t step_ns)
{
	struct tk_recording *recording = flight->recording;
	flight->put_off_ns += step_ns;
	return tk_symbolizer_catch_up(recording->symbolizer, recording->profile, NAMES_STEP_NS) ||
	       flight->put_off_ns >= NAMES_PATIENCE_NS || fills(flight, 2);
}

struct tokay_error *tk_flight_step(struct tk_flight *flight, bool writes)
{
	struct tk_recording *recording = flight->recording;
	int64_t step_ns = recording->now_ns - flight->stepped_ns;
	flight->stepped_ns = recording->now_ns;
	if (!tk_is_paused(&flight->pauses))
		flight->recorded_ns += step_ns;
	tk_pauses_follow(&flight->pauses, recording, writes);

	bool segment_due = is_segment_due(flight);
	if ((segment_due || flight->requests.count) && has_names(flight, step_ns)) {
		flight->put_off_ns = 0;
		tk_recording_flush(recording);
		tk_symbolizer_catch_up(recording->symbolizer, recording->profile,
				       NAMES_LAST_CHANCE_NS);
		TK_TRY(write_out(flight, true));
		begin_saves(flight);
		if (segment_due)
			TK_TRY(next_segment(flight));
	} else if (writes) {
		TK_TRY(write_out(flight, false));
	} else {
		return tk_segmented_file_work(flight->output, false);
	}
	// What a snapshot was asked for must still be there when it is taken.
	return flight->requests.count ? NULL : trim(flight, false);
}

struct tokay_error *tk_flight_finish(struct tk_flight *flight)
{
	TK_TRY(write_out(flight, true));
	begin_saves(flight);
	TK_TRY(end_segment(flight));
	TK_TRY(tk_segmented_file_work(flight->output, true));
	TK_TRY(trim(flight, true));
	return tk_segmented_file_restore(flight->output);
}
