// The records that a thread writes to its rings. Times are CLOCK_MONOTONIC.
#pragma once

#include "wire/ring.h"

enum {
	TK_MAX_DEPTH = 16000,
	TK_MAX_BASE_DEPTH = 8,
	TK_COMM_BYTES = 16,
};

// A frame travels as a 64-bit frame key. With its top bit clear, it is an address in no module.
// Otherwise it holds a module's number and an ELF virtual address in that module.
#define TK_FRAME_KEY_IN_MODULE (UINT64_C(1) << 63)
#define TK_FRAME_KEY_ADDRESS_BITS 44

TK_INLINE uint64_t tk_frame_key_base(uint32_t module)
{
	return TK_FRAME_KEY_IN_MODULE | (uint64_t)module << TK_FRAME_KEY_ADDRESS_BITS;
}

TK_INLINE uint32_t tk_frame_key_module(uint64_t frame_key)
{
	return (uint32_t)((frame_key & ~TK_FRAME_KEY_IN_MODULE) >> TK_FRAME_KEY_ADDRESS_BITS);
}

TK_INLINE uint64_t tk_frame_key_address(uint64_t frame_key)
{
	return frame_key & ((UINT64_C(1) << TK_FRAME_KEY_ADDRESS_BITS) - 1);
}

enum tk_record_kind {
	// In the sample ring.
	TK_RECORD_THREAD_START = TK_RECORD_PADDING + 1,
	TK_RECORD_THREAD_END,
	TK_RECORD_SAMPLE,
	// In the event ring.
	TK_RECORD_ENTRY,
	TK_RECORD_RENAME,
};

// A slot serves one thread after another; these two records part them.
struct tk_thread_record {
	struct tk_record record;
	uint64_t time_ns;
	uint64_t cpu_ns;      // The thread's CPU clock.
	uint64_t events_head; // Where the event ring stood.
	uint64_t calls_head;
	union {
		uint64_t ready_ns; // At its start: how long it has waited for a CPU so far.
		uint64_t sleeps;   // At its end: how often it has given up the CPU.
	};
	int32_t tid; // In the process's own pid namespace.
	char name[TK_COMM_BYTES];
};

enum tk_thread_flag {
	// The thread is older than the recording, so its CPU time so far is not part of it.
	TK_THREAD_ADOPTED = 1 << 0,
};

enum tk_sample_flag {
	TK_SAMPLE_TICK = 1 << 0,      // From the POSIX timer; otherwise from the perf event.
	TK_SAMPLE_KERNEL = 1 << 1,    // A tick in the kernel, where the perf event does not sample.
	TK_SAMPLE_NO_STACK = 1 << 2,  // A tick that only tells the time: perf covers user code.
	TK_SAMPLE_TRUNCATED = 1 << 3, // The walk did not reach the outermost frame.
	// The tick came in a system call, or in a page fault.
	TK_SAMPLE_SYSCALL = 1 << 4,
	TK_SAMPLE_FAULT = 1 << 5,
};

// A hash of the user registers with which a thread entered the kernel.
TK_INLINE uint32_t tk_kernel_site(uint64_t pc, uint64_t sp)
{
	return (uint32_t)((pc * 0x9e3779b97f4a7c15 + sp) * 0x9e3779b97f4a7c15 >> 32);
}

struct tk_sample_record {
	struct tk_record record;
	uint64_t time_ns;
	uint64_t cpu_ns; // For a tick, the thread's CPU clock, to the timer's precision.
	union {
		// For the perf event: 1, plus the samples skipped because walks were taking too
		// long.
		uint32_t periods;
		uint32_t site; // For a tick: tk_kernel_site().
	};
	uint16_t kept; // How many outer frames the thread's last stack and this one share.
	uint16_t count;
	uint64_t frame_keys[]; // The others, outermost first.
};

// The stack on which the thread's own code begins: its start routine, or main.
struct tk_entry_record {
	struct tk_record record;
	uint64_t count;
	uint64_t frame_keys[]; // Outermost first.
};

struct tk_rename_record {
	struct tk_record record;
	int32_t tid; // Any thread of the process.
	char name[TK_COMM_BYTES];
};
