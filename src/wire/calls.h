// The records in a thread's ring of calls: each time that it enters and leaves poll, select or
// epoll_wait, and each time that the program declares it idle. They have a ring to themselves, so
// that a flood of markers cannot hide a loop's turns, and a busy loop cannot crowd out markers.
#pragma once

#include <sys/syscall.h>

#include "wire/ring.h"

// AArch64 has only the newer calls. No call has these numbers.
#ifndef SYS_poll
#define SYS_poll (-2)
#define SYS_select (-3)
#define SYS_epoll_wait (-4)
#endif

TK_INLINE bool tk_is_poll_call(long number)
{
	return number == SYS_poll || number == SYS_ppoll || number == SYS_select ||
	       number == SYS_pselect6 || number == SYS_epoll_wait || number == SYS_epoll_pwait ||
	       number == SYS_epoll_pwait2;
}

enum tk_call_kind {
	TK_CALL_ENTER = TK_RECORD_PADDING + 1, // A tk_call_record with a stack.
	TK_CALL_ENTER_AGAIN,                   // One with no stack, which is the same as the last.
	TK_CALL_LEAVE,
	TK_CALL_IDLE_BEGIN,
	TK_CALL_IDLE_END,
};

enum tk_call_flag {
	TK_CALL_TRUNCATED = 1 << 0,
	TK_CALL_AFTER_LOSS = 1 << 1, // The records before it found no room.
	TK_CALL_IDLE = 1 << 2,
};

// Both sides keep a few of each thread's stacks, numbered from 1. A record that has frames, and
// such a number in the top bits of its flags, defines that stack. One without frames refers to it.
enum {
	TK_CACHED_STACKS = 7,
	TK_CACHED_STACK_SHIFT = 13,
};

struct tk_call_edge {
	struct tk_record record;
	uint64_t time_ns;
};

// Set in `object` for an epoll instance, which a loop keeps for as long as it runs.
#define TK_OBJECT_IS_EPOLL (UINT64_C(1) << 62)

struct tk_call_record {
	struct tk_call_edge edge;
	uint64_t sp;           // The caller's.
	uint64_t object;       // Identifies the descriptors that it waits on; 0 if it only sleeps.
	uint64_t frame_keys[]; // The function called, then its callers and their labels.
};
