// One perf ring buffer for each CPU, which all of the recorder's events share, so that locked
// memory does not grow with threads or processes.
//
// A ring holds a few dozen copied stacks. Whenever the recorder is busy for longer than that, a
// thread moves them to ordinary memory.
#pragma once

#include "perf/record.h"

// The layout of records, which every event that writes to the rings must ask for.
#define TK_PERF_SAMPLE_TYPE                                                                    \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN | \
	 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

struct tk_perf_ring {
	int cpu;
	int fd; // For PERF_EVENT_IOC_SET_OUTPUT.
	struct perf_event_mmap_page *page;
	bool filled; // So far that a record may have found no room.
};

// Each ring gets `wanted_bytes`, a power of two, or as much of that as may be locked. On failure it
// gives NULL and errno, which is ENOMEM if too little may be.
struct tk_perf_rings *tk_perf_rings_create(size_t wanted_bytes, size_t least_bytes);
void tk_perf_rings_destroy(struct tk_perf_rings *rings);

const struct tk_perf_ring *tk_perf_rings_list(const struct tk_perf_rings *rings, size_t *count);

// For whoever waits on the rings' descriptors itself, in place of that thread. Its threads must
// then call the second function whenever they wake.
void tk_perf_rings_stop_pump(struct tk_perf_rings *rings);
void tk_perf_rings_make_room(struct tk_perf_rings *rings, size_t index);

// Gives the record at `*position` in a ring, and moves on, without a lock and without using it up.
// It lasts until the ring wraps round. `joined` is room for one that lies across the ring's end.
bool tk_perf_rings_peek(const struct tk_perf_rings *rings, size_t index, uint64_t *position,
			uint8_t joined[UINT16_MAX], struct tk_perf_record *out);

// A software event that writes to the rings, is inherited, and reports forks, execs and exits.
struct perf_event_attr tk_perf_inherited_attr(uint64_t config);
// Returns 0, or why the recorder cannot open the event on itself.
int tk_perf_try_event(struct perf_event_attr attr);
// Opens an event on a thread, for the ring's CPU. Returns its descriptor, or -1 and errno.
int tk_perf_open_on_ring(const struct perf_event_attr *attr, pid_t tid,
			 const struct tk_perf_ring *ring, uint64_t *id);

// Gathers what has been written so far. tk_perf_rings_next() then gives it in order of time, on
// CLOCK_MONOTONIC; a record lasts until the next gathering. Call it on the thread that made the
// rings.
void tk_perf_rings_gather(struct tk_perf_rings *rings);
bool tk_perf_rings_next(struct tk_perf_rings *rings, struct tk_perf_record *out);
// Whether an exec in the process is among the gathered records that are still to come.
bool tk_perf_rings_exec_lies_ahead(const struct tk_perf_rings *rings, pid_t pid);
