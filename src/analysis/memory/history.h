// The size of the heap over time.
#pragma once

#include "profile/profile.h"

// When a block stops holding memory: at its free, or just after its process's end.
TK_INLINE int64_t tk_block_end_ns(const struct tk_stream_sample *block,
				  const struct tk_process *process)
{
	return block->free_ns != TK_NO_TIME ? block->free_ns
					    : TK_MAX(process->end_ns, block->time_ns) + 1;
}

// For each of `count` groups of processes, a counter of the bytes that they hold together, with a
// point at each change. `group_of` gives each process's group, or TK_NONE. `heaps` is from
// tk_counted_heaps(). Only a counter's points are set.
struct tk_counter *tk_heap_histories(const struct tk_profile *profile, const uint64_t *heaps,
				     const uint32_t *group_of, size_t count);
// The same, where each process is a group of its own.
struct tk_counter *tk_process_heap_histories(const struct tk_profile *profile, uint32_t stream);
void tk_heap_histories_destroy(struct tk_counter *histories, size_t count);

// The first moment from `start_ns` and before `end_ns` at which a history is highest.
struct tk_counter_point tk_history_peak(const struct tk_counter *history, int64_t start_ns,
					int64_t end_ns);
// 0 before the first point.
double tk_history_at(const struct tk_counter *history, int64_t time_ns);
