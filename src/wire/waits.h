// The waits that a thread has timed, and the calls by which it has woken others. Both go into its
// ring of calls (wire/calls.h), and the recorder pairs them.
#pragma once

#include "base/hash.h"
#include "wire/ring.h"

enum tk_waited_type {
	TK_WAITED_UNKNOWN,
	// For these, `id` is an address.
	TK_WAITED_FUTEX,
	TK_WAITED_CONDVAR,
	TK_WAITED_SEMAPHORE,
	// These are only for `named_as`.
	TK_WAITED_MUTEX,
	TK_WAITED_MONITOR,
	TK_WAITED_JAVA_LOCK,
	// For these, `id` is a tid or pid in the process's own namespace, or 0 if it is not known.
	TK_WAITED_THREAD,
	TK_WAITED_CHILD,
	// These have no `id`.
	TK_WAITED_TIMER,
	TK_WAITED_POLL,
	TK_WAITED_SIGNAL,
	// For these, `id` is an inode.
	TK_WAITED_FILE,
	TK_WAITED_PIPE,
	TK_WAITED_INET,
	TK_WAITED_UNIX,
	// `id` is the descriptor.
	TK_WAITED_EVENTFD,
};

enum tk_waited_flag {
	TK_WAITED_SHARED = 1 << 0,   // A futex that other processes may use.
	TK_WAITED_TO_WRITE = 1 << 1, // For room in a pipe or socket, and not for data.
	TK_WAITED_ANY_CHILD = 1 << 2,
};

// What a wait is for.
struct tk_waited {
	uint8_t type;
	uint8_t flags;
	uint8_t named_as; // Unless 0, the type that a runtime has given it, along with a name.
	union {
		// The local one and the remote one, which is 0 without a connection.
		uint16_t ports[2];
		int32_t holder; // Of a runtime's own lock, as the wait timed out; or 0.
	};
	uint64_t id;
	union {
		uint64_t addresses[2][2]; // The same two, as IPv6 addresses.
		uint64_t identity;        // Tells apart the objects that have one name.
	};
};

struct tk_wait_name {
	char text[120];
};

// A runtime has found that a thread's lock is held by another that is waiting too. That stays true
// for as long as both waits last.
struct tk_lock_holder {
	_Atomic uint64_t waiter_start_ns; // It is cleared before the rest changes, and set last.
	uint64_t holder_start_ns;
	int32_t tid;
};

// In a thread's slot: the timed wait that it is in now.
struct tk_current_wait {
	_Atomic uint64_t start_ns; // 0 if there is none.
	// Where the stack was. A thread that leaves a wait by longjmp clears nothing.
	uint64_t sp;
	struct tk_waited on;
	struct tk_wait_name name;
	struct tk_lock_holder holder;
	_Atomic uint64_t lost; // Counts the records for which its ring had no room.
};

enum {
	TK_CALL_WAIT = 16, // A tk_wait_record.
	TK_CALL_WAKE,      // A tk_wake_record.
	// A wait of this length has a record to itself.
	TK_LONG_WAIT_NS = 1000 * 1000,
};

// Beside those of enum tk_call_flag.
enum tk_wait_flag {
	TK_WAIT_IN_POLL = 1 << 3,     // The call has records of its own, with its stack.
	TK_WAIT_AS_LAST = 1 << 4,     // It is from the same place as the last that had a stack.
	TK_WAIT_EXPIRED = 1 << 5,     // Its timeout ended it.
	TK_WAIT_INTERRUPTED = 1 << 6, // A signal did.
	TK_WAIT_HUNG_UP = 1 << 7,     // The other end was closed.
	TK_WAKE_CORRECTS = 1 << 8,    // It gives the true count of the wake before it.
};

// One wait, or a series of short ones for which the last stands.
struct tk_wait_record {
	struct tk_record record;
	uint64_t start_ns;
	uint64_t last_start_ns;
	uint64_t end_ns;
	uint64_t inside_ns; // The sum of their lengths.
	uint64_t length_ns; // A length that is typical of `count` of them.
	uint32_t count;
	uint32_t depth;
	struct tk_waited on;
	uint64_t frame_keys[]; // Innermost first. A path or a name may follow.
};

enum tk_wake_type {
	TK_WAKE_FUTEX, // `id` is its address.
	TK_WAKE_SHARED_FUTEX,
	TK_WAKE_DATA, // `id` is from tk_stream_id(), for the waker's own descriptor.
	TK_WAKE_ROOM,
	TK_WAKE_CLOSE,
	TK_WAKE_EVENTFD, // `id` is the descriptor.
	TK_WAKE_SIGNAL,  // `id` is the pid that it was sent to.
};

struct tk_wake_record {
	struct tk_record record;
	uint64_t time_ns; // Just before the call.
	uint64_t id;
	uint32_t type;
	uint32_t count;        // How many waits it can have ended.
	uint64_t frame_keys[]; // Innermost first.
};

// Stands for whoever connects to a local port.
TK_INLINE uint64_t tk_listener_id(uint16_t port)
{
	return tk_hash_pair(TK_WAITED_INET, port);
}

// Stands for a pipe, or for one end of a connection. With `side` 1, it gives what the other end of
// an Internet connection gives with 0.
TK_INLINE uint64_t tk_stream_id(const struct tk_waited *stream, int side)
{
	if (stream->type != TK_WAITED_INET)
		return tk_hash_add(stream->type, stream->id);
	uint64_t id = tk_hash_pair(stream->ports[side], stream->ports[!side]);
	for (int i = 0; i < 4; i++)
		id = tk_hash_add(id, stream->addresses[i / 2 ^ side][i % 2]);
	return id;
}
