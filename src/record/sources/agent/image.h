// One program image that has the agent: its shared memory, and what is known of its slots.
#pragma once

#include "record/model/recording.h"
#include "record/sources/agent/annotations.h"
#include "record/sources/agent/jvm.h"
#include "record/system/ring_reader.h"
#include "wire/message.h"
#include "wire/shared.h"

struct tk_slot_reader {
	struct tk_slot *slot;
	struct tk_ring_reader samples;
	struct tk_ring_reader events;
	struct tk_ring_reader calls;
	struct tk_recorded_thread *thread; // NULL between two threads.
	// The last stack that it sent, outermost first, and each frame's row in the stack table.
	TK_ARRAY(tk_frame_id) frames;
	TK_ARRAY(tk_stack_id) stacks;
	bool truncated;
	int64_t used_ns; // When a thread in it was last seen to run.
	bool adopted;    // Its thread may end without a word.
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
	bool has_new_samples;           // In the last round.
	const char *why_ticks_alone;    // A warning that is due at its next tick, or NULL.
	// The process's CPU clock at its last sample, and how much more may pass before a check.
	int64_t heard_cpu_ns;
	int64_t silence_check_ns;
	int program_fd;
	char *folder; // Its working directory at the start.
	// Another thread called exec and became the main one. Its clock's time so far is counted.
	bool main_has_past;

	uint64_t slots_known[TK_MAX_SLOTS / 64];
	TK_ARRAY(struct tk_slot_reader) slots;
	size_t slots_read; // How many of those have been drained before.
	size_t rounds;
	TK_ARRAY(struct tk_rename_record)
	renames; // Those whose thread's start may not be read yet.
	tk_record_copy sample_copy;
	tk_record_copy event_copy;
	struct tk_annotations annotations;
	struct tk_recorded_jvm jvm;

	TK_ARRAY(struct tk_binary_file *)
	module_files;            // By module number; NULL where none was sent.
	struct tk_map libraries; // By module number.
	struct tk_map frames;    // By code.
};

// Takes those of `fds` that it keeps, leaving -1. NULL if the memory is not what an agent makes.
struct tk_image *tk_image_create(struct tk_recorded_process *process,
				 const struct tk_message *hello, int fds[TK_FD_COUNT]);
void tk_image_destroy(struct tk_image *image);

// Keeps an adopted thread's perf event, leaving -1, unless the image does without them.
void tk_image_add_perf(struct tk_image *image, int *fd);

// Keeps the file of a library that the program has just loaded, leaving -1.
void tk_image_add_module_file(struct tk_image *image, uint32_t module, int *fd);

// Ends, or pauses and resumes, the perf events that make the agent take samples.
void tk_image_close_timers(struct tk_image *image);
void tk_image_enable_timers(struct tk_image *image, bool enabled);

// Adds a reader for each slot that has come into use.
void tk_image_find_slots(struct tk_image *image);

// The bare frame for a code from this image.
tk_frame_id tk_image_frame(struct tk_recording *recording, struct tk_image *image, uint64_t code);

// See record/output/rotation.h.
void tk_image_remap(struct tk_image *image, struct tk_copier *copier);
