// Adds samples of streams to the profile, and pairs blocks with their frees.
#include "record/model/streams.h"

#include "record/model/reconcile.h"
#include "record/model/samples.h"

#define MOST_WEIGHT 1e18

enum {
	MOST_ROWS_SEARCHED = 4096,
};

uint32_t tk_recording_stream(struct tk_recording *recording, const char *name,
			     enum tk_stream_kind kind, uint64_t interval)
{
	uint32_t row = tk_profile_stream(recording->profile, name, kind, interval);
	if (row != TK_NONE)
		return row + 1;
	tk_profile_warn(recording->profile, "only the first %d heaps and events were recorded",
			TK_MAX_STREAMS);
	return TK_MAX_STREAMS + 1;
}

static bool is_stream(const struct tk_recording *recording, uint32_t stream)
{
	return stream && stream <= recording->profile->streams.count;
}

void tk_recording_stream_lost(struct tk_recording *recording, uint32_t stream, uint64_t count)
{
	if (is_stream(recording, stream))
		recording->profile->streams.items[stream - 1].lost += count;
}

static void free_block(struct tk_recording *recording, struct tk_tracked_block *block,
		       int64_t time_ns)
{
	TK_PUSH(recording->profile->frees, {block->sample.id, time_ns});
	block->state = TK_BLOCK_FREED;
}

static void follow(struct tk_recording *recording, struct tk_recorded_thread *thread,
		   struct tk_stream_sample *sample, uint64_t number)
{
	struct tk_tracked_block *block =
		tk_blocks_find(&thread->process->blocks, sample->stream, number, recording->now_ns);
	if (block->state == TK_BLOCK_FREED_EARLY) {
		sample->free_ns = TK_MAX(block->sample.free_ns, sample->time_ns);
		*block = (struct tk_tracked_block){number, *sample, thread->row, TK_BLOCK_FREED};
		return;
	}
	// A number that comes again has had its free, and that was lost.
	if (block->state == TK_BLOCK_LIVE)
		free_block(recording, block, sample->time_ns);
	sample->id = ++recording->last_block_id;
	*block = (struct tk_tracked_block){number, *sample, thread->row, TK_BLOCK_LIVE};
}

void tk_thread_add_stream_sample(struct tk_recording *recording, struct tk_recorded_thread *thread,
				 uint32_t stream, struct tk_stream_sample sample, uint64_t block,
				 uint64_t rest_of)
{
	if (!is_stream(recording, stream))
		return;
	if (!(sample.weight > 0 && sample.weight <= MOST_WEIGHT)) {
		tk_recording_stream_lost(recording, stream, 1);
		return;
	}
	sample.stream = (uint8_t)(stream - 1);
	sample.free_ns = TK_NO_TIME;
	if (rest_of) {
		const struct tk_tracked_block *whole = tk_blocks_find(
			&thread->process->blocks, sample.stream, rest_of, recording->now_ns);
		sample.inherited = true;
		if (whole->sample.stack.i != TK_NONE)
			sample.stack = whole->sample.stack;
	}
	if (sample.stack.i == TK_NONE)
		sample.stack = tk_stacks_intern(
			&recording->profile->stacks, TK_NO_STACK,
			tk_profile_synthetic_frame(recording->profile, TK_TRUNCATED_NAME));
	if (block)
		follow(recording, thread, &sample, block);
	TK_PUSH(tk_thread_row(recording, thread)->stream_samples, sample);
}

static void add_event_sample(struct tk_thread *thread, uint32_t stream,
			     struct tk_stream_sample sample)
{
	sample.stream = (uint8_t)(stream - 1);
	sample.free_ns = TK_NO_TIME;
	TK_PUSH(thread->stream_samples, sample);
}

void tk_process_add_late_sample(struct tk_recording *recording, struct tk_recorded_process *process,
				pid_t tid, uint32_t stream, struct tk_stream_sample sample)
{
	struct tk_profile *profile = recording->profile;
	if (!is_stream(recording, stream))
		return;
	size_t count = tk_stream_is_memory(&profile->streams.items[stream - 1])
			       ? 0
			       : profile->threads.count;
	for (size_t row = count; row-- && count - row <= MOST_ROWS_SEARCHED;) {
		struct tk_thread *thread = &profile->threads.items[row];
		if (thread->process == process->row && thread->tid == tid) {
			add_event_sample(thread, stream, sample);
			return;
		}
	}
	tk_recording_stream_lost(recording, stream, 1);
}

void tk_recording_add_unsampled_events(struct tk_recording *recording, uint32_t stream,
				       uint64_t count)
{
	struct tk_profile *profile = recording->profile;
	// Much of the count may be from a time that the file does not cover.
	bool has_gaps = recording->was_paused || recording->paused || profile->segment_start_ns;
	if (has_gaps || !is_stream(recording, stream) || !profile->threads.count)
		return;
	// The count is exact, so it is one event that stands for many, and has no sampling error.
	struct tk_stream_sample sample = {.time_ns = recording->now_ns,
					  .size = 1,
					  .weight = (double)count,
					  .stack = tk_unsampled_stack(profile, TK_NO_STACK)};
	uint32_t row = profile->threads.count == 1 ? 0 : tk_unattributed_thread(recording);
	add_event_sample(&profile->threads.items[row], stream, sample);
}

void tk_process_free_block(struct tk_recording *recording, struct tk_recorded_process *process,
			   uint32_t stream, uint64_t number, int64_t time_ns)
{
	if (!is_stream(recording, stream) || !number)
		return;
	struct tk_tracked_block *block =
		tk_blocks_find(&process->blocks, stream - 1, number, recording->now_ns);
	if (block->state == TK_BLOCK_LIVE) {
		free_block(recording, block, time_ns);
	} else {
		block->state = TK_BLOCK_FREED_EARLY;
		block->sample.free_ns = time_ns;
	}
}

#define FOR_EACH_BLOCK(process, block)                                                    \
	for (struct tk_block_table *table = (process)->blocks.items;                      \
	     table && table < (process)->blocks.items + (process)->blocks.count; table++) \
		for (struct tk_tracked_block * (block) = table->rows.items;               \
		     (block) && (block) < table->rows.items + table->rows.count; (block)++)

void tk_process_free_blocks(struct tk_recording *recording, struct tk_recorded_process *process,
			    int64_t time_ns)
{
	FOR_EACH_BLOCK(process, block)
	{
		if (block->state == TK_BLOCK_LIVE && block->sample.time_ns <= time_ns)
			free_block(recording, block, time_ns);
		// The next program numbers its blocks afresh.
		if (block->state == TK_BLOCK_FREED_EARLY && block->sample.free_ns <= time_ns)
			block->state = TK_BLOCK_FREED;
	}
}

void tk_process_copy_blocks(struct tk_recorded_process *process, struct tk_copier *copier)
{
	FOR_EACH_BLOCK(process, block)
	{
		if (block->state != TK_BLOCK_LIVE) {
			block->sample.stack = TK_NO_STACK;
			continue;
		}
		if (copier->thread_rows.items[block->thread] == TK_NONE)
			tk_copy_thread(copier, block->thread, NULL);
		block->thread = copier->thread_rows.items[block->thread];
		block->sample.stack = tk_copy_stack(copier, block->sample.stack);
		block->sample.inherited = block->sample.repeated = true;
		TK_PUSH(copier->to->threads.items[block->thread].stream_samples, block->sample);
	}
}
