// What the recorder keeps in order to name the objects of waits. For this folder alone.
#pragma once

#include "process/clock.h"
#include "process/data_symbols.h"
#include "process/mappings.h"
#include "record/model/recording.h"
#include "record/model/wait_pairs.h"
#include "wire/waits.h"

struct tk_known_socket {
	struct tk_waited is;
	uint64_t peer_inode; // Of a Unix socket; 0 if it is not known.
	uint32_t tries;      // To find that.
	char *name;
};

struct tk_known_pipe {
	int64_t searched_ns;
	uint32_t peer; // The row of a thread of the process at the other end, or TK_NONE.
	bool is_sole;  // No other recorded thread has that end.
	tk_string_id name;
};

struct tk_named_range {
	uint64_t address;
	uint64_t size;
	enum tk_wait_kind kind;
	const char *name;
};

// The memory of one program.
struct tk_futex_memory {
	tk_mapping_list mappings; // Those that can be written.
	int64_t next_read_ns;
	TK_ARRAY(struct tk_named_range) names;
};

struct tk_wait_sources {
	int64_t searched_until_ns; // See tk_wait_sources_begin_search().

	// These hold rows of the profile.
	struct tk_map paths;   // From a file's id to its string.
	struct tk_map shared;  // From the key of a futex in shared memory to its first object.
	struct tk_map pipe_at; // By process, inode and end.
	TK_ARRAY(struct tk_known_pipe) pipes;

	struct tk_map socket_at; // By inode.
	TK_ARRAY(struct tk_known_socket) sockets;
	struct tk_map symbols_at; // By device and inode.
	TK_ARRAY(struct tk_data_symbols *) symbols;
};

// Searches through /proc for a pipe's peer or a socket's addresses may take a hundredth of the
// recorder's time. Pass the result to tk_wait_sources_end_search(), unless it is 0.
TK_INLINE int64_t tk_wait_sources_begin_search(const struct tk_recording *recording)
{
	bool has_time = recording->waits->searched_until_ns < recording->now_ns + 3 * TK_SECOND;
	return has_time ? tk_read_clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
}

TK_INLINE void tk_wait_sources_end_search(struct tk_recording *recording, int64_t began_ns)
{
	int64_t *until_ns = &recording->waits->searched_until_ns;
	*until_ns = TK_MAX(*until_ns, recording->now_ns) +
		    100 * (tk_read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns);
}

// `object` needs no peer.
TK_INLINE struct tk_wait_target tk_target_for(struct tk_recording *recording,
					      struct tk_wait_object object, uint32_t peer,
					      enum tk_wake_rule rule, uint64_t key)
{
	object.peer = peer;
	return (struct tk_wait_target){
		.key = key,
		.object = tk_wait_object_intern(&recording->pairs->objects, recording->profile,
						object),
		.awaited = TK_NONE,
		.rule = (uint8_t)rule,
	};
}
