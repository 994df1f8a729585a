// The memory that one program image shares with the recorder: a header, then a slot for each
// thread. It is a sparse, sealed memfd, so it costs only the pages in use, and cannot fill a disk.
//
// The program can scribble over all of it. The recorder trusts nothing here.
#pragma once

#include "wire/heap.h"
#include "wire/labels.h"
#include "wire/managed.h"
#include "wire/obstacle.h"
#include "wire/records.h"
#include "wire/waits.h"

enum {
	TK_PAGE_BYTES = 4096,
	TK_MAX_SLOTS = 8192,
	TK_MAX_MODULES = 4096,
	TK_MAX_BUILD_ID_BYTES = 32,
	TK_PATH_POOL_BYTES = 512 * 1024,
	TK_SAMPLE_RING_BYTES = 256 * 1024,
	TK_EVENT_RING_BYTES = 4 * 1024 * 1024,
	TK_CALL_RING_BYTES = 1024 * 1024,
};

enum tk_module_kind {
	TK_MODULE_UNUSED,
	TK_MODULE_LIBRARY,
	TK_MODULE_PROGRAM,
	TK_MODULE_VDSO,
};

// Filled in before the first record that uses its number, and never changed.
struct tk_shared_module {
	_Atomic uint32_t kind;
	uint32_t path_offset; // In `paths`; the name that the loader knows it by.
	uint32_t path_size;
	uint32_t build_id_size;
	uint8_t build_id[TK_MAX_BUILD_ID_BYTES];
	uint64_t start;
	uint64_t seen_ns;
};

struct tk_slot {
	// Written by the signal handler, and by the thread while the handler is disarmed.
	_Alignas(TK_PAGE_BYTES) struct tk_ring samples;
	// Written outside the handler.
	struct tk_ring events;
	struct tk_ring calls; // See wire/calls.h.
	// Not bools, which the recorder could not trust to be 0 or 1.
	_Atomic uint8_t in_call; // The last of those is under way.
	_Atomic uint8_t idle;    // The program has said that the thread's waits are for work.
	// Final CPU time. Whichever thread calls exit or exec writes it for the others.
	_Atomic int32_t final_tid;
	uint64_t final_cpu_ns;
	// Addresses in the process: of the thread's struct tk_labels, or 0, and of its stack.
	uint64_t labels[TK_LABEL_OWNERS];
	uint64_t stack_low;
	uint64_t stack_high;
	struct tk_current_wait wait;

	_Alignas(TK_PAGE_BYTES) uint8_t sample_data[TK_SAMPLE_RING_BYTES];
	uint8_t call_data[TK_CALL_RING_BYTES];
	uint8_t event_data[TK_EVENT_RING_BYTES];
};

struct tk_shared {
	_Atomic uint32_t threads_missed; // Threads that got no slot or no timer.
	// Set by either side when the perf event must not or does not fire; ticks then serve alone.
	_Atomic uint32_t perf_off;
	_Atomic uint32_t labels_overflowed;
	_Atomic uint32_t label_epoch; // Raised by the recorder, to be told labels' texts again.
	// A seccomp filter keeps the agent out of its children, and perhaps its later threads.
	_Atomic uint32_t confined;
	// Unless 0, the enum tk_obstacle for which the agent takes no more samples. Either side may
	// set it. If the agent does, it sends a ping, and waits for `timer_closed`.
	_Atomic uint32_t withdrawn;
	// Set by the recorder once it has closed all of this image's perf events, after it has seen
	// `withdrawn` or `perf_off`.
	_Atomic uint32_t timer_closed;
	_Atomic uint32_t stopped;          // Set by the recorder when it reads no more.
	_Atomic uint32_t exit_code_plus_1; // 0 until the process calls exit_group.
	_Atomic uint64_t exit_ns; // When the process began to exit, if it did so in good order.
	_Atomic uint64_t slots_used[TK_MAX_SLOTS / 64]; // A bit for each that ever had a thread.
	struct tk_shared_runtimes runtimes;
	struct tk_shared_heap heap;
	_Atomic uint64_t slot_changes; // Raised after each change to `slots_used`.

	struct tk_shared_module modules[TK_MAX_MODULES];
	char paths[TK_PATH_POOL_BYTES];
	_Alignas(TK_PAGE_BYTES) struct tk_slot slots[];
};

TK_INLINE size_t tk_shared_bytes(uint32_t slots)
{
	return sizeof(struct tk_shared) + (size_t)slots * sizeof(struct tk_slot);
}
