// What the recorder keeps of an image: one program, from exec to exec or exit, that has the agent.
#pragma once

#include "record/model/poll_calls.h"
#include "record/names/labels.h"
#include "record/system/ring_reader.h"
#include "stacks/managed_frames.h"
#include "stacks/stack_builder.h"
#include "wire/calls.h"
#include "wire/shared.h"

// A process's `reason` once the recorder has stopped waiting for its agent, which may yet arrive.
#define TK_SILENT_AGENT "tokay's agent did not start in it, or could not reach the recorder"

struct tk_open_span {
	uint64_t id;
	struct tk_recorded_thread *thread;
	struct tk_marker marker;
	struct tk_field *fields;
	bool doubtful; // Its end may have been lost.
};

struct tk_given_name {
	pid_t tid;
	char *name;
};

// One image's. Zeroed, it is empty.
struct tk_annotations {
	// Labels with text may never repeat, so each rotation forgets those of the epoch before.
	struct tk_known_labels labels;
	struct tk_known_labels older_labels;
	uint32_t label_epoch;
	TK_ARRAY(struct tk_open_span) spans;
	// One slot is read after another, so these may come a round before what they refer to.
	TK_ARRAY(struct tk_span_end_record) early_ends;
	TK_ARRAY(struct tk_given_name) early_names;
	size_t older_ends;
	size_t older_names;
};

// See record/sources/agent/runtimes.h.
struct tk_image_runtimes {
	unsigned announced; // A bit for each that the agent has found.
	bool has_main;
	uint64_t samples;
	void *names; // Mapped only if the image's slots are mapped one by one.
};

struct tk_sampled_block {
	uint64_t id; // As the model knows it; 0 if the cell has no block.
	double weight;
	uint32_t stream;
	bool is_listed; // Only while the list of frees is being read.
};

// Zeroed, the image has none. See allocations.h.
struct tk_image_heap {
	uint32_t levels;
	size_t file_offset;
	struct tk_heap_cell *cells[TK_HEAP_LEVELS]; // NULL until they are mapped.
	// Cells are used again, so these grow only with the most blocks that were live at once.
	struct tk_map block_of_cell;
	TK_ARRAY(struct tk_sampled_block) blocks;
	TK_ARRAY(uint32_t) frees; // This round's cells, newest first.
	uint64_t last_id;
	uint32_t streams[TK_MAX_HEAPS]; // 0 until a heap is first heard of.
	uint64_t lost_seen[TK_MAX_HEAPS];
	bool was_thinned;
	bool is_damaged;
};

// The stack of a slot's last allocation, outermost first, and the builder that interned it.
struct tk_slot_allocations {
	TK_ARRAY(uint64_t) frame_keys;
	struct tk_stack_builder builder;
	bool truncated;
};

struct tk_slot_reader {
	struct tk_slot *slot;
	struct tk_ring_reader samples;
	struct tk_ring_reader events;
	struct tk_ring_reader calls;
	struct tk_recorded_thread *thread; // NULL between two threads.
	// The last stack that it sent, outermost first, and the builder that interned it.
	TK_ARRAY(tk_frame_id) frames;
	struct tk_stack_builder builder;
	bool truncated;
	struct tk_slot_allocations allocations;
	struct tk_poll_call_start last_poll; // Of the last that came with a stack.
	tk_stack_id cached_stacks[TK_CACHED_STACKS];
	uint64_t lost_waits; // The slot's count, as last seen.
	int64_t used_ns;     // When a thread in it was last seen to run.
	bool adopted;        // Its thread is older than the agent, and may end without a record.
};

struct tk_image {
	struct tk_recorded_process *process;
	struct tk_shared *shared;
	uint32_t slot_count;
	int shared_fd; // Kept if slots are mapped one by one; -1 if `shared` covers them all.
	int perf_fd; // Closing it ends the event. The program could have closed a copy of its own.
	TK_ARRAY(int) adopted_perf_fds; // Of threads that are older than that one.
	int64_t tracer_polled_ns;       // When a tracer was last looked for.
	bool has_withdrawn;             // Its agent takes no samples, and the recorder knows.
	uint32_t threads_missed;        // The agent's count of them, as last seen.
	bool has_new_samples;           // In the last round.
	const char *why_ticks_alone;    // A warning that is due at its next tick, or NULL.
	// The process's CPU clock at its last sample, and how much more may pass before a check.
	int64_t heard_cpu_ns;
	int64_t silence_check_ns;
	int program_fd;
	char *folder; // Its working directory at the start.
	// Another thread called exec and became the main one. Its clock's time so far is counted.
	bool main_has_past;

	uint64_t slot_changes; // The agent's count, when all the slots in use were last known.
	uint64_t slots_known[TK_MAX_SLOTS / 64];
	TK_ARRAY(struct tk_slot_reader) slots;
	size_t slots_read; // How many of those have been drained before.
	size_t rounds;
	// Those whose thread's start may not be read yet.
	TK_ARRAY(struct tk_rename_record) renames;
	tk_record_copy sample_copy;
	tk_record_copy event_copy;
	struct tk_annotations annotations;
	struct tk_image_runtimes runtimes;
	struct tk_image_heap heap;
	struct tk_script_files script_files;

	// By module number; NULL where none was sent.
	TK_ARRAY(struct tk_binary_file *) module_files;
	struct tk_map libraries; // By module number.
	struct tk_map frames;    // By code.
};
