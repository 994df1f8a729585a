// What a thread keeps in order to log its waits and wakes. See agent/waits/.
#pragma once

#include "agent/system/cpu.h"
#include "wire/calls.h"
#include "wire/waits.h"

// Limits how often something is done. Each use is charged a length of time, and the charges may run
// ahead of the clock only so far.
struct tk_rate_limit {
	uint64_t charged_until_ns;
};

TK_INLINE bool tk_rate_allows(struct tk_rate_limit limit, uint64_t now_ns, uint64_t ahead_ns)
{
	return limit.charged_until_ns <= now_ns + ahead_ns;
}

TK_INLINE void tk_rate_charge(struct tk_rate_limit *limit, uint64_t now_ns, uint64_t cost_ns)
{
	limit->charged_until_ns = TK_MAX(limit->charged_until_ns, now_ns) + cost_ns;
}

// The call for which a stack may be wanted.
struct tk_call_origin {
	struct tk_frame_registers registers; // Of a frame of the agent's that is still live.
	const void *function;                // What a hook stands in for; NULL in an interceptor.
	const void *site; // In an interceptor, this may identify the system call instruction.
};

// The frame of the function that this is inlined into must stay live while the result is in use.
TK_INLINE struct tk_call_origin tk_origin_here(const void *function)
{
	return (struct tk_call_origin){tk_frame_registers_here(), function};
}

// A call that may wait.
struct tk_timed_wait {
	struct tk_agent_thread *thread; // NULL if it is not being timed.
	struct tk_call_origin origin;
	struct tk_waited on;
	uint64_t start_ns;
	uint64_t end_ns;
	int fd;
	uint16_t flags; // Of enum tk_wait_flag.
};

// Short waits that have not been logged yet.
struct tk_wait_series {
	uint32_t count;
	bool is_mixed; // They were not all for one object.
	uint64_t start_ns;
	uint64_t inside_ns;
	uint64_t first_length_ns;
	struct tk_timed_wait last;
};

struct tk_thread_waits {
	struct tk_wait_series series;
	uint64_t series_limit_ns; // The series is logged when its waits add up to this.
	uint64_t last_end_ns;
	uint64_t last_place; // Stands for the call of the last wait that was logged with a stack.
	// A call of pthread_cond_wait or sem_wait that is under way, inside which libc may make
	// futex calls.
	struct tk_timed_wait outer;
	bool in_write_hook;

	uint8_t named_as; // See tk_waits_name().
	uint64_t identity;

	struct tk_rate_limit wait_records;
	struct tk_rate_limit walks;
	struct tk_rate_limit lookups;
	struct tk_rate_limit wake_stacks[32]; // By a hash of what is woken.
	uint64_t last_walk_ns;                // How long it took.
};

enum {
	TK_MOST_CACHED_FRAMES = 64,
};

// See agent/stacks/stack_cache.h.
struct tk_stack_cache {
	uint32_t misses;
	uint32_t added;
	uintptr_t sps[TK_CACHED_STACKS]; // 0 where there is no stack.
	struct tk_cached_stack {
		const void *callee; // Its origin's function or site.
		uintptr_t pc;       // Its origin's.
		uint32_t unloads;   // tk_modules_unloaded, when it was added.
		uint32_t depth;
		struct __attribute__((packed)) {
			uint32_t offset; // Of its place on the stack, from the stack pointer.
			uint64_t address;
		} returns[TK_MOST_CACHED_FRAMES];
	} stacks[TK_CACHED_STACKS];
};

// What a descriptor was when it was last looked up.
struct tk_descriptor {
	struct tk_waited is;
	uint64_t stream_id;
	uint64_t checked_ns;
	int fd;
	uint32_t generation;
	uint32_t epoch;
	uint16_t uses; // Since it was checked, by calls that read no clock.
	bool blocks;   // A read may wait for something other than a disk.
};

struct tk_descriptor_cache {
	uint32_t epoch; // Entries of another are empty.
	struct tk_descriptor entries[128];
};
