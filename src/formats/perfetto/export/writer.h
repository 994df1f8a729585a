// What the parts of the Perfetto exporter share. The whole trace is one sequence of packets, which
// defines each name, frame and stack when it first needs it.
#pragma once

#include "base/map.h"
#include "formats/perfetto/fields.h"
#include "formats/protobuf/proto.h"
#include "profile/profile.h"

struct tk_pf_writer {
	const struct tk_profile *profile;
	struct tk_buffer *out;
	int64_t shift_ns; // Added to every time, since Perfetto has none below 0.
	uint64_t tracks;  // The last uuid given out.

	struct tk_buffer packet; // The fields of the packet at hand.
	struct tk_buffer event;  // Those of its track event.

	// The rest is private.
	struct tk_buffer interned;
	struct tk_map defined;
	struct tk_string_table texts; // That are not in the profile.
};

// A thread as the trace has it.
struct tk_pf_out_thread {
	const struct tk_thread *thread;
	int32_t pid;
	int32_t tid;
	uint64_t track;
};

void tk_pf_writer_release(struct tk_pf_writer *writer);

// Writes the packet at hand. Its time may be TK_NO_TIME.
void tk_pf_end_packet(struct tk_pf_writer *writer, int64_t time_ns);
// Writes the track event at hand, as a packet.
void tk_pf_end_event(struct tk_pf_writer *writer, uint64_t track, unsigned type, int64_t time_ns);
// Writes a track's descriptor, which has the fields in `descriptor` too, and returns its uuid.
uint64_t tk_pf_put_track(struct tk_pf_writer *writer, uint64_t parent, const char *name,
			 struct tk_buffer *descriptor);

// Writes a track below a thread's, named "THREAD TID WHAT", and returns its uuid.
uint64_t tk_pf_put_track_below(struct tk_pf_writer *writer, const struct tk_pf_out_thread *thread,
			       const char *what);

// These return an id that the packet at hand, and any later one, may use.
uint64_t tk_pf_define_text(struct tk_pf_writer *writer, unsigned table, const char *text);
uint64_t tk_pf_define_stack(struct tk_pf_writer *writer, tk_stack_id stack);

// These add to the track event at hand. `value` has one field of an annotation, and is emptied.
void tk_pf_put_name(struct tk_pf_writer *writer, const char *name, const char *category);
void tk_pf_put_annotation(struct tk_pf_writer *writer, const char *key, struct tk_buffer *value);
void tk_pf_put_text_annotation(struct tk_pf_writer *writer, const char *key, const char *text);
void tk_pf_put_stack(struct tk_pf_writer *writer, tk_stack_id stack);

// markers.c and states.c
void tk_pf_put_markers(struct tk_pf_writer *writer, const struct tk_pf_out_thread *thread);
void tk_pf_put_states(struct tk_pf_writer *writer, const struct tk_pf_out_thread *thread);
