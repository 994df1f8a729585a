// What threads waited on, and who ended each wait.
//
// A wait has no weight of its own. It says that a thread's blocked and idle samples between two
// times were spent on one object, so every report gives the same time for it.
#pragma once

#include "profile/tables.h"

// docs/file-format.md fixes the numbers.
enum tk_wait_kind {
	TK_WAIT_OTHER,
	TK_WAIT_FUTEX, // Preparing the profile takes a better kind from the waiters' stacks.
	TK_WAIT_MUTEX,
	TK_WAIT_RWLOCK,
	TK_WAIT_CONDVAR,
	TK_WAIT_SEMAPHORE,
	TK_WAIT_FILE,
	TK_WAIT_PIPE,
	TK_WAIT_SOCKET,
	TK_WAIT_CHILD,
	TK_WAIT_THREAD, // A join.
	TK_WAIT_TIMER,
	TK_WAIT_MONITOR,   // Java's.
	TK_WAIT_JAVA_LOCK, // From java.util.concurrent.
	TK_WAIT_POLL,      // Several descriptors at once.
	TK_WAIT_KINDS,
};

// As reports spell them.
extern const char *const tk_wait_kind_names[TK_WAIT_KINDS];

// Two objects are the same if their kind, process, address and name are.
struct tk_wait_object {
	uint8_t kind;     // Of enum tk_wait_kind.
	uint32_t process; // Whose it is. TK_NONE for what processes share, such as a file.
	// Of a futex. For the other kinds, any number that tells objects apart: an inode, a pid. It
	// is 0 for a wait for whichever child ends first.
	uint64_t address;
	tk_string_id name; // A symbol, a path, a socket's addresses or a class. May be empty.
	// A thread: the one that is joined, one in the child, or one in the process at a pipe's or
	// socket's other end. May be TK_NONE.
	uint32_t peer;
	tk_string_id label; // What reports call it. Not saved or copied: see profile/wait_labels.h.
};

// docs/file-format.md fixes the numbers.
enum tk_wait_outcome {
	TK_WAIT_ENDED,      // By `waker`, or else by something that the recorder did not see.
	TK_WAIT_TIMED_OUT,  // Or a sleep was over.
	TK_WAIT_UNFINISHED, // It went on to the thread's end. `waker` is who it was waiting for.
	TK_WAIT_OUTCOMES,
};

// One wait, or a series of short ones represented by one sampled wait.
//
// Once the profile is finished, a thread's waits are in order and do not overlap: each ends where
// the next starts at the latest. Of two that start together the one added later stays, so a
// recorder can add a wait while it lasts, and again when it is over.
struct tk_wait {
	int64_t start_ns;
	int64_t end_ns;    // TK_NO_TIME while it lasts, until the profile is finished.
	int64_t length_ns; // For a series, the length of the sampled wait. Otherwise 0.
	uint32_t count;    // How many waits it stands for; 0 if they were only seen by polling.
	uint32_t object;
	uint32_t waker;          // A thread, or TK_NONE.
	tk_stack_id waker_stack; // Where the waker ended it; may be none.
	uint8_t outcome;         // Of enum tk_wait_outcome.
	// Set by finishing, and not saved. The samples between these times count as this wait's.
	// They can reach past its own times, since polling places a sample's ends only roughly.
	int64_t samples_start_ns;
	int64_t samples_end_ns;
};

struct tk_profile;

// For tk_profile_finish(), once the threads have their ends.
void tk_profile_settle_waits(struct tk_profile *profile);

// Renumbers wakers and peers after threads have moved. `moved` has each thread's new row, or
// TK_NONE.
void tk_profile_move_wakers(struct tk_profile *profile, const uint32_t *moved);
