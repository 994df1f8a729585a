// Decides when a recording is written, cut into segments, trimmed and saved.
#pragma once

#include "record/model/recording.h"
#include "record/output/segmented_file.h"
#include "record/output/snapshots.h"

// Zeroed, they ask for an ordinary recording, which keeps everything in one segment.
struct tk_flight_options {
	int64_t keep_last_ns; // Of recorded time: pauses do not count.
	int64_t max_bytes;
	bool paused;
	struct tk_snapshot_options snapshots; // Its triggers must outlive the recorder.

	// Every `every_ns` or sooner, and at the end, `on_part` gets a complete recording of what
	// has happened since its last call. It must not block.
	int64_t every_ns;
	void (*on_part)(void *context, const void *data, size_t size);
	void *context;
};

struct tk_flight;

// Fails if the options need a file and the output is none. Both must outlive the result.
TK_MUST_USE struct tokay_error *tk_flight_create(const struct tk_flight_options *options,
						 struct tk_recording *recording,
						 struct tk_segmented_file *output,
						 struct tk_flight **out);
// Fails the saves that have not begun.
void tk_flight_destroy(struct tk_flight *flight);

// Whether the recording is cut into segments, each of which must be complete in itself.
bool tk_flight_has_segments(const struct tk_flight *flight);

// Call it after a drain.
void tk_flight_pause(struct tk_flight *flight, bool paused);
void tk_flight_snapshot(struct tk_flight *flight);
void tk_flight_save(struct tk_flight *flight, const char *path, tk_saved_function *saved,
		    void *context);

// Writes the profile's events, and clears them.
TK_MUST_USE struct tokay_error *tk_flight_write(struct tk_flight *flight);
// Call it after each drain. It writes if asked to, or if it needs to.
TK_MUST_USE struct tokay_error *tk_flight_step(struct tk_flight *flight, bool writes);
// Writes for the last time, and completes the file and all saves.
TK_MUST_USE struct tokay_error *tk_flight_finish(struct tk_flight *flight);
