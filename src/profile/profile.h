// The model that recordings and imports fill, and that every query reads.
//
// Times are nanoseconds from the profile's start. A producer appends rows, then calls
// tk_profile_finish(); readers see only finished profiles, and never change them.
#pragma once

#include <string.h>

#include "base/error.h"
#include "profile/samples.h"
#include "profile/streams.h"
#include "profile/tables.h"
#include "profile/waits.h"

#define TK_NO_TIME INT64_MIN
// No time or duration is further from zero, so that sums and differences cannot overflow.
#define TK_MAX_TIME_NS (INT64_MAX / 4)

#define TK_TRUNCATED_NAME "(truncated)"
#define TK_UNSAMPLED_NAME "(unsampled)"
#define TK_JANK_NAME "Jank"

struct tk_category {
	tk_string_id name;
	// One of the Firefox Profiler's: grey, blue, green, orange, purple, yellow, lightblue,
	// lightgreen, brown, magenta, red, lightred, darkgrey, transparent.
	tk_string_id color;
	bool platform; // System or runtime code, which --hide-platform folds away.
};

// What a column of sample values measures. Values are never summed with each other: a sample of
// one event has 0 in the columns of the others.
struct tk_value {
	tk_string_id name;  // For --value: "samples", "cpu", "alloc_space".
	tk_string_id unit;  // "samples", "nanoseconds", "bytes", "count".
	double ns_per_unit; // The time that 1 stands for; 0 if it is not a time.
};

struct tk_process {
	int64_t pid;
	int64_t parent_pid;
	tk_string_id name;
	tk_string_id command;
	tk_string_id sampler; // As --sampler spells it; empty if imported or not sampled.
	int64_t start_ns;
	int64_t end_ns;     // TK_NO_TIME, until the profile is finished, if it lives on.
	tk_string_id title; // What it wrote over its arguments for ps to show, if anything.
	bool has_wait_status;
	uint32_t wait_status; // How it ended, encoded as by Linux's wait(2).
	tk_string_id label;   // Not saved or copied: see profile/process_labels.h.
	// Why tokay's agent did not sample it, as a clause: "it is statically linked". Empty if it
	// did, or if the user chose so.
	tk_string_id no_agent_reason;
	bool summed; // Each of its rows is a sum of many samples. See profile/summed.h.
};

enum tk_field_type {
	TK_FIELD_TEXT,
	TK_FIELD_URL,
	TK_FIELD_PATH,
	TK_FIELD_INTEGER,
	TK_FIELD_BYTES,
	TK_FIELD_DURATION, // Nanoseconds.
	TK_FIELD_FLOW,     // Markers with one id are steps of one flow, in order of time.
	TK_FIELD_FLOW_END, // The last step; the id may then be used again.
	TK_FIELD_NUMBER,
};

struct tk_field {
	tk_string_id key;
	enum tk_field_type type;
	union {
		tk_string_id text; // For the types up to TK_FIELD_PATH.
		int64_t integer;   // For those up to TK_FIELD_FLOW_END.
		double number;
	};
};

// What a marker means to tokay. Its name means nothing: a program may call its own "Jank".
enum tk_marker_kind {
	TK_MARKER_PLAIN,
	TK_MARKER_JANK,       // A long turn of an event loop. It is named TK_JANK_NAME.
	TK_MARKER_LOOP_CALLS, // See profile/loop_calls.h. Finishing removes these.
};

struct tk_marker {
	int64_t start_ns;
	int64_t end_ns; // TK_NO_TIME for an instant.
	tk_string_id name;
	tk_string_id text;
	tk_stack_id stack;    // May be none.
	uint32_t first_field; // In the thread's `fields`.
	uint16_t field_count;
	uint8_t category; // TK_NO_CATEGORY becomes the default.
	uint8_t kind;     // Of enum tk_marker_kind.
};

struct tk_thread {
	uint32_t process;
	int64_t tid;
	tk_string_id name;
	tk_string_id earlier_names; // Those that it had before, each followed by a newline.
	tk_string_id pool;          // The pool that it works in, if any.
	bool main;
	bool named;        // The program gave it its name; it did not just inherit one.
	bool left_out;     // `record --threads` did not select it. Finishing removes it.
	tk_frame_id entry; // The function that it was started on; may be none.
	int64_t start_ns;
	int64_t end_ns; // TK_NO_TIME, until the profile is finished, if it lives on.
	struct tk_samples samples;
	TK_ARRAY(struct tk_marker) markers; // In order of start, once finished.
	TK_ARRAY(struct tk_field) fields;
	TK_ARRAY(struct tk_wait) waits;
	tk_stream_samples stream_samples; // In order of time, once finished.
};

struct tk_counter_point {
	int64_t time_ns;
	double value;
};

struct tk_counter {
	uint32_t process;
	tk_string_id name;
	tk_string_id unit; // "bytes", "nanoseconds", "count", or the program's own.
	bool cumulative;   // A running total, best shown as a rate; otherwise a level.
	TK_ARRAY(struct tk_counter_point) points; // Values, not changes; in order once finished.
	// The newest point dropped by tk_profile_clear_events; its time is 0 if there is none.
	struct tk_counter_point last_cleared;
};

// One frame that a bare address was symbolized to. See profile/naming.h.
struct tk_naming {
	tk_frame_id bare;
	tk_frame_id named;
};

// What was lost, cut or guessed.
struct tk_quality {
	uint64_t lost;         // Samples that were taken but not kept.
	uint64_t lost_markers; // The same for markers and counter points.
	uint64_t
		missed_ns; // CPU time that the kernel counted, but no recorded thread accounts for.
	uint64_t throttled;      // How often the kernel stopped sampling for a while
				 // (PERF_RECORD_THROTTLE).
	uint64_t lost_waits;     // Waits and wake-ups that were seen but not kept.
	bool may_lack_processes; // Some may have run unseen, and in no total of the kernel's.
	// The rest are counted from the samples when the profile is finished.
	uint64_t truncated; // Samples under "(truncated)".
	uint64_t unnamed;   // Samples with a frame that has no symbol.
};

struct tk_profile {
	tk_string_id format; // "tokay", "gecko", "folded" and so on.
	tk_string_id command;
	tk_string_id host;
	tk_string_id user;
	int64_t start_unix_ns;    // 0 if unknown.
	int64_t duration_ns;      // Finishing extends it over every sample and marker.
	int64_t segment_start_ns; // See profile/segments.h. It is 0 once a recording is open.
	int64_t interval_ns;      // 0 if unknown.
	bool timeless;            // The file has no times, so every sample is at 0.
	bool incomplete;          // The file ends early, or is damaged.
	bool own_categories;      // Saved from a format that has them. See profile/categories.h.
	bool has_kinds;           // False only while a file without marker kinds is read. See
				  // store/upgrade.h.
	struct tk_quality quality;
	TK_ARRAY(tk_string_id) warnings;

	struct tk_string_table strings;
	struct tk_library_table libraries;
	struct tk_func_table funcs;
	struct tk_frame_table frames;
	struct tk_stack_table stacks;
	TK_ARRAY(struct tk_naming) namings; // Empty once finished.
	// For each function. Not saved or copied: see profile/packages.h.
	TK_ARRAY(tk_string_id) packages;
	TK_ARRAY(struct tk_category) categories;
	uint8_t default_category; // The first grey one, once finished.

	TK_ARRAY(struct tk_value) values; // Finishing adds "samples" if there is none.
	uint32_t default_value;
	TK_ARRAY(struct tk_process) processes;
	TK_ARRAY(struct tk_thread) threads;
	TK_ARRAY(struct tk_counter) counters;
	TK_ARRAY(struct tk_wait_object) wait_objects;
	TK_ARRAY(struct tk_stream) streams;
	TK_ARRAY(struct tk_free) frees; // Empty once finished.
	// NULL unless this is a view of that profile's streams. See analysis/memory/view.h.
	const struct tk_profile *source;
};

struct tk_profile *tk_profile_create(void);
void tk_profile_destroy(struct tk_profile *profile);
TK_DEFINE_AUTO(profile, struct tk_profile)

// Checks every index and time, gives addresses their names, settles categories, sorts, and counts
// the quality figures. After further changes, call it again.
TK_MUST_USE struct tokay_error *tk_profile_finish(struct tk_profile *profile);

// Drops all samples, frees, markers, waits and counter points, and keeps the rest. A recorder calls
// it after each write, so that its memory grows only with the distinct stacks.
void tk_profile_clear_events(struct tk_profile *profile);
void tk_thread_clear_events(struct tk_thread *thread);

// Adds up the counts that cannot be derived from the samples.
void tk_quality_add(struct tk_quality *sum, const struct tk_quality *part);

// Adds a warning, unless the profile has it already.
void tk_profile_warn(struct tk_profile *profile, const char *format, ...) TK_PRINTF(2, 3);

// The category of that name, added if it is new. TK_NO_CATEGORY if there is no room for it.
uint8_t tk_profile_category(struct tk_profile *profile, const char *name, const char *color);

// These return the new row's index; pointers to older rows do not survive them.
uint32_t tk_profile_add_process(struct tk_profile *profile, int64_t pid, const char *name);
uint32_t tk_profile_add_thread(struct tk_profile *profile, uint32_t process, int64_t tid,
			       const char *name);
// TK_NONE if there are TK_MAX_VALUES already.
uint32_t tk_profile_add_value(struct tk_profile *profile, const char *name, const char *unit,
			      double ns_per_unit);

// The frame of a function that tokay makes up, such as TK_TRUNCATED_NAME.
tk_frame_id tk_profile_synthetic_frame(struct tk_profile *profile, const char *name);

TK_INLINE tk_string_id tk_intern(struct tk_profile *profile, const char *text)
{
	return tk_strings_intern(&profile->strings, text, text ? strlen(text) : 0);
}

TK_INLINE const char *tk_string(const struct tk_profile *profile, tk_string_id id)
{
	return profile->strings.texts.items[id.i];
}

TK_INLINE const struct tk_library *tk_library(const struct tk_profile *profile, tk_library_id id)
{
	return &profile->libraries.rows.items[id.i];
}

TK_INLINE const struct tk_func *tk_func(const struct tk_profile *profile, tk_func_id id)
{
	return &profile->funcs.rows.items[id.i];
}

TK_INLINE const struct tk_frame *tk_frame(const struct tk_profile *profile, tk_frame_id id)
{
	return &profile->frames.rows.items[id.i];
}

// The innermost frame of a stack.
TK_INLINE const struct tk_frame *tk_stack_frame(const struct tk_profile *profile, tk_stack_id id)
{
	return tk_frame(profile, profile->stacks.frame[id.i]);
}
