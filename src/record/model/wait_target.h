// What a wait is for, and how to find the call that ended it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/hash.h"

// Which of the wakes that have a wait's key can have ended it. See record/model/wait_pairs.c.
enum tk_wake_rule {
	TK_NO_TARGET,    // Nothing is known of the wait.
	TK_BY_NO_THREAD, // No thread ends it in a way that can be seen.
	TK_BY_FUTEX,
	TK_BY_DATA,
	TK_BY_ROOM,
	TK_BY_SIGNAL,
	TK_BY_ANY_CHILD,
	TK_BY_EXIT, // Of one thread or process.
};

// Zeroed, it is TK_NO_TARGET.
struct tk_wait_target {
	uint64_t key;
	uint32_t object; // A row of the profile's wait objects.
	// The row of the thread that it is known to wait for, or TK_NONE: a mutex's holder, a
	// joined thread, or the only thread that has the other end of a pipe.
	uint32_t awaited;
	uint8_t rule;
	uint8_t more_words; // A futex wake of this many words after `key` counts too.
	bool is_held;       // `awaited` held it meanwhile, and so counts as having ended the wait.
};

TK_INLINE void tk_wait_target_set_holder(struct tk_wait_target *target, uint32_t holder)
{
	target->awaited = holder;
	target->is_held = true;
}

// A key is made from one of these and a number or two.
enum tk_key_space {
	TK_KEY_MEMORY,      // A process, or a shared file. An address or offset is added.
	TK_KEY_STREAM,      // From tk_stream_id(). An enum tk_stream_event is added.
	TK_KEY_EVENTFD,     // A process and a descriptor.
	TK_KEY_SIGNAL,      // The process that receives it.
	TK_KEY_ANY_CHILD,   // The parent.
	TK_KEY_CHILD_EXIT,  // The parent and the child.
	TK_KEY_THREAD_EXIT, // The process and the thread.
};

enum tk_stream_event {
	TK_STREAM_DATA,
	TK_STREAM_ROOM,
	TK_STREAM_CLOSE,
};

TK_INLINE uint64_t tk_wake_key(enum tk_key_space space, uint64_t first, uint64_t second)
{
	return tk_hash_add(tk_hash_add(space + 1, first), second);
}
