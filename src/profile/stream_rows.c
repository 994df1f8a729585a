// Adds streams, and pairs blocks with their frees.
#include "profile/streams.h"

#include <math.h>

#include "base/map.h"
#include "profile/allocators.h"
#include "profile/profile.h"

double tk_sampling_weight(uint64_t size, uint64_t interval)
{
	return size && interval ? -1 / expm1(-(double)size / (double)interval) : 1;
}

uint32_t tk_profile_stream(struct tk_profile *profile, const char *name, enum tk_stream_kind kind,
			   uint64_t interval)
{
	tk_string_id id = tk_intern(profile, name);
	for (uint32_t row = 0; row < profile->streams.count; row++) {
		struct tk_stream *stream = &profile->streams.items[row];
		if (stream->name.i == id.i && stream->kind == kind) {
			stream->interval = TK_MAX(stream->interval, interval);
			return row;
		}
	}
	if (profile->streams.count >= TK_MAX_STREAMS)
		return TK_NONE;
	TK_PUSH(profile->streams, {.name = id, .kind = (uint8_t)kind, .interval = interval});
	return (uint32_t)(profile->streams.count - 1);
}

bool tk_profile_has_allocations(const struct tk_profile *profile)
{
	for (size_t row = 0; row < profile->streams.count; row++)
		if (tk_stream_is_memory(&profile->streams.items[row]))
			return true;
	return false;
}

void tk_profile_match_frees(struct tk_profile *profile)
{
	struct tk_free *frees = profile->frees.items;
	if (!profile->frees.count)
		return;
	TK_AUTO(map) struct tk_map row_of_id = {0};
	for (uint32_t row = 0; row < profile->frees.count; row++)
		*tk_map_slot(&row_of_id, frees[row].id) = row;
	for (size_t t = 0; t < profile->threads.count; t++) {
		tk_stream_samples *samples = &profile->threads.items[t].stream_samples;
		for (size_t i = 0; i < samples->count; i++) {
			struct tk_stream_sample *block = &samples->items[i];
			uint32_t row = block->id ? tk_map_get(&row_of_id, block->id) : TK_NONE;
			if (row == TK_NONE)
				continue;
			// Another thread's reading of the clock may be slightly older.
			block->free_ns = TK_MAX(frees[row].time_ns, block->time_ns);
			// A reader that has the earlier segment skips a repeated block, and needs
			// the free.
			if (!block->repeated)
				block->id = frees[row].id = 0;
		}
	}
	size_t kept = 0;
	for (size_t row = 0; row < profile->frees.count; row++)
		if (frees[row].id)
			frees[kept++] = frees[row];
	profile->frees.count = kept;
}

// For each stack, the same without the frames of an allocator at its inner end. What was inlined
// into such a frame goes with it.
static tk_stack_id *find_callers_of_allocators(const struct tk_profile *profile)
{
	TK_AUTO(free) bool *allocates = TK_NEW(bool, profile->funcs.rows.count);
	for (size_t i = 0; i < profile->funcs.rows.count; i++)
		allocates[i] = tk_heap_is_allocator_function(
			tk_string(profile, profile->funcs.rows.items[i].name));
	const struct tk_stack_table *stacks = &profile->stacks;
	tk_stack_id *callers = TK_NEW(tk_stack_id, stacks->count);
	for (uint32_t row = 0; row < stacks->count; row++) {
		const struct tk_frame *frame = tk_frame(profile, stacks->frame[row]);
		uint32_t parent = stacks->parent[row].i;
		bool is_cut =
			parent != TK_NONE && (allocates[frame->func.i] ||
					      (frame->inline_depth && callers[parent].i != parent));
		callers[row] = is_cut ? callers[parent] : (tk_stack_id){row};
	}
	return callers;
}

static int compare_times(const void *a, const void *b)
{
	const struct tk_stream_sample *x = a, *y = b;
	return (x->time_ns > y->time_ns) - (x->time_ns < y->time_ns);
}

void tk_profile_finish_streams(struct tk_profile *profile, bool newly_named)
{
	tk_profile_match_frees(profile);
	TK_CLEAR(profile->frees);
	TK_AUTO(free) tk_stack_id *callers = NULL;
	if (newly_named && tk_profile_has_allocations(profile))
		callers = find_callers_of_allocators(profile);
	for (size_t t = 0; t < profile->threads.count; t++) {
		tk_stream_samples *samples = &profile->threads.items[t].stream_samples;
		bool sorted = true;
		for (size_t i = 0; i < samples->count; i++) {
			struct tk_stream_sample *sample = &samples->items[i];
			sorted &= !i || sample[-1].time_ns <= sample->time_ns;
			sample->id = 0;
			if (callers && sample->stack.i != TK_NONE &&
			    tk_stream_is_memory(&profile->streams.items[sample->stream]))
				sample->stack = callers[sample->stack.i];
			profile->duration_ns = TK_MAX(profile->duration_ns, sample->time_ns);
		}
		if (!sorted)
			qsort(samples->items, samples->count, sizeof *samples->items,
			      compare_times);
	}
}
