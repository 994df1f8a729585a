// What the parts of the Perfetto reader share.
#pragma once

#include "base/map.h"
#include "formats/heap/values.h"
#include "formats/importer.h"
#include "formats/perf/events.h"
#include "formats/perfetto/clocks.h"
#include "formats/perfetto/fields.h"
#include "formats/timeline/marker_log.h"

struct tk_pf_interned {
	struct tk_cursor message;
	// What the row has been turned into, which depends on its table; TK_NONE until it is used.
	uint32_t made;
	uint32_t made_count;
};

// A writer's packets are a sequence. Each may rely on what earlier ones defined, until one says
// that this state is cleared.
struct tk_pf_sequence {
	uint32_t id;
	bool intact; // No packet has been lost since the state was cleared.
	uint32_t clearings;
	struct tk_map interned_by_key;
	TK_ARRAY(struct tk_pf_interned) interned;
	uint64_t default_clock;
	uint64_t default_track;
	// What each kind of sample measures; empty if the defaults do not say.
	tk_string_id perf_event;
	double perf_period;
	tk_string_id stack_event;

	// From the last thread descriptor, for writers that name no track.
	bool has_thread;
	int32_t pid;
	int32_t tid;
	uint64_t monotonic_us; // What the next change in time is added to.
};

struct tk_pf_packet {
	struct tk_pf_sequence *sequence;
	int64_t time_ns; // TK_NO_TIME if it has none.
	struct tk_cursor data;
};

struct tk_pf_track {
	uint64_t parent;
	tk_string_id name;
	bool has_pid;
	bool has_tid;
	int32_t pid;
	int32_t tid;
	struct tk_cursor counter_descriptor;

	// These are TK_NONE until an event needs them.
	uint32_t thread;
	uint32_t counter;
	double multiplier;
	bool incremental;
	// An incremental counter's sum, which starts again when its writer clears its state.
	double sum;
	uint32_t sum_clearings;
};

struct tk_pf_trace {
	struct tk_profile *profile;
	struct tk_proto_fault fault;
	struct tk_pf_clocks clocks;
	struct tk_map sequence_by_id;
	TK_ARRAY(struct tk_pf_sequence) sequences;
	struct tk_marker_log log;
	struct tk_map category_by_name;

	// For system.c.
	bool has_other_ftrace_events;
	TK_ARRAY(uint32_t) async_markers; // The rows of `log` that have atrace's S and F events.

	// For scheduler.c.
	TK_ARRAY(struct tk_pf_sched_event) sched_events;
	struct tk_map last_switch_by_cpu; // Rows of those, until they are sorted.

	// For tracks.c. The names are ids of strings.
	struct tk_map track_by_uuid;
	TK_ARRAY(struct tk_pf_track) tracks;
	struct tk_map process_by_pid;
	struct tk_map thread_by_key;
	struct tk_map counter_by_key;
	struct tk_map pid_by_tid;
	struct tk_map name_by_pid;
	struct tk_map command_by_pid;
	struct tk_map name_by_tid;

	// For stacks.c.
	TK_ARRAY(tk_frame_id) frames;
	struct tk_map symbols_by_key;
	TK_ARRAY(struct tk_cursor) symbols;

	// For samples.c.
	struct tk_perf_events events;
	struct tk_map truncated_by_stack;

	// For heapprofd.c.
	struct tk_map heap_sample_by_key;
	TK_ARRAY(struct tk_pf_heap_sample) heap_samples;
};

TK_INLINE tk_string_id tk_pf_text(struct tk_pf_trace *trace, struct tk_cursor bytes)
{
	return tk_strings_intern(&trace->profile->strings, (const char *)bytes.at,
				 tk_cursor_left(&bytes));
}

TK_INLINE struct tk_proto_field tk_pf_get(struct tk_pf_trace *trace, struct tk_cursor message,
					  unsigned number)
{
	return tk_proto_get(message, number, &trace->fault);
}

// interned.c

void tk_pf_add_interned(struct tk_pf_trace *trace, struct tk_pf_sequence *sequence,
			struct tk_cursor tables);
void tk_pf_add_interned_row(struct tk_pf_trace *trace, struct tk_pf_sequence *sequence,
			    uint64_t table, struct tk_cursor row);
void tk_pf_clear_interned(struct tk_pf_sequence *sequence);
// NULL if the table has no such row.
struct tk_pf_interned *tk_pf_interned(const struct tk_pf_sequence *sequence, unsigned table,
				      uint64_t iid);
// Empty if the table has no such row.
tk_string_id tk_pf_interned_text(struct tk_pf_trace *trace, const struct tk_pf_sequence *sequence,
				 unsigned table, uint64_t iid);

// stacks.c

// Takes the names that `traceconv symbolize` appends to a trace. Call it in the first pass.
void tk_pf_read_module_symbols(struct tk_pf_trace *trace, struct tk_cursor message);
// None if the sequence has no such stack.
tk_stack_id tk_pf_interned_stack(struct tk_pf_trace *trace, const struct tk_pf_sequence *sequence,
				 uint64_t iid);
tk_stack_id tk_pf_inline_stack(struct tk_pf_trace *trace, struct tk_cursor message);

// tracks.c

// These take what describes processes, threads and tracks. Call them in the first pass.
void tk_pf_read_track(struct tk_pf_trace *trace, struct tk_cursor message);
void tk_pf_read_process(struct tk_pf_trace *trace, struct tk_cursor message);
void tk_pf_read_thread(struct tk_pf_trace *trace, struct tk_cursor message);
void tk_pf_read_process_tree(struct tk_pf_trace *trace, struct tk_cursor message);

// These give a row of the profile's, which is added if it is new. The pid 0 is the whole system.
uint32_t tk_pf_thread(struct tk_pf_trace *trace, int32_t pid, int32_t tid);
// A thread that stands for a process's tracks of that name, which belong to no real thread.
uint32_t tk_pf_named_thread(struct tk_pf_trace *trace, int32_t pid, tk_string_id name);
uint32_t tk_pf_thread_of_track(struct tk_pf_trace *trace, uint64_t uuid);

// Adds a point to a process's counter of that name.
void tk_pf_count(struct tk_pf_trace *trace, int32_t pid, const char *name, const char *unit,
		 struct tk_counter_point point);
// False if the track is not a counter's.
bool tk_pf_count_on_track(struct tk_pf_trace *trace, const struct tk_pf_sequence *sequence,
			  uint64_t uuid, struct tk_counter_point point);

// Gives processes and threads the last names that the trace had for them.
void tk_pf_name_threads(struct tk_pf_trace *trace);

// scheduler.c

void tk_pf_read_switch(struct tk_pf_trace *trace, uint32_t cpu, int64_t time_ns,
		       struct tk_cursor message);
void tk_pf_read_wake_up(struct tk_pf_trace *trace, int64_t time_ns, struct tk_cursor message);
void tk_pf_read_compact_sched(struct tk_pf_trace *trace, uint32_t cpu, uint64_t clock,
			      struct tk_cursor message);
// Call it before reading the events that follow the gap.
void tk_pf_note_lost_events(struct tk_pf_trace *trace, uint32_t cpu);
// Call it when all packets are read. Returns the first event's time, or TK_NO_TIME.
int64_t tk_pf_sort_sched_events(struct tk_pf_trace *trace);
// Adds the value "sched" and its samples. Call it after all other samples have their values.
void tk_pf_add_thread_states(struct tk_pf_trace *trace, int64_t origin_ns);

// track_event.c, system.c, samples.c and heapprofd.c: each takes one kind of packet.

void tk_pf_read_track_event(struct tk_pf_trace *trace, const struct tk_pf_packet *packet);
void tk_pf_read_ftrace(struct tk_pf_trace *trace, const struct tk_pf_packet *packet);
void tk_pf_read_process_stats(struct tk_pf_trace *trace, const struct tk_pf_packet *packet);
void tk_pf_read_perf_sample(struct tk_pf_trace *trace, const struct tk_pf_packet *packet);
void tk_pf_read_stack_sample(struct tk_pf_trace *trace, const struct tk_pf_packet *packet);
void tk_pf_read_streaming_profile(struct tk_pf_trace *trace, const struct tk_pf_packet *packet);
void tk_pf_read_heap_profile(struct tk_pf_trace *trace, const struct tk_pf_packet *packet);
void tk_pf_read_sample_defaults(struct tk_pf_trace *trace, struct tk_pf_sequence *sequence,
				struct tk_cursor defaults);
// Call it when all packets are read, before the log is settled.
void tk_pf_drop_repeated_starts(struct tk_pf_trace *trace);
// A heap's samples are at time 0, so call it once the times have been moved there.
void tk_pf_add_heap_samples(struct tk_pf_trace *trace);

// Logs a marker whose time is its `start_ns`, whatever its phase, and whose fields are the log's
// from `first_field` on. Defined in track_event.c.
void tk_pf_log_marker(struct tk_pf_trace *trace, struct tk_logged_marker logged,
		      size_t first_field);
