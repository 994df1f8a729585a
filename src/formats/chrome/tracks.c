// The processes and threads of a Chrome trace.
#include "formats/chrome/tracks.h"

#include "base/hash.h"

void tk_trace_tracks_release(struct tk_trace_tracks *tracks)
{
	free(tracks->processes.items);
	free(tracks->threads.items);
	tk_map_release(&tracks->process_by_pid);
	tk_map_release(&tracks->thread_by_ids);
}

uint32_t tk_trace_process_of(struct tk_trace_tracks *tracks, const struct tk_trace_event *event)
{
	uint32_t *row = tk_map_slot(&tracks->process_by_pid, event->pid.key);
	if (*row == TK_NONE) {
		*row = (uint32_t)tracks->processes.count;
		TK_PUSH(tracks->processes, {.pid = event->pid, .index = TK_NONE});
	}
	return *row;
}

uint32_t tk_trace_thread_of(struct tk_trace_tracks *tracks, const struct tk_trace_event *event)
{
	uint64_t key = tk_hash_add(tk_hash_u64(event->pid.key), event->tid.key);
	uint32_t *row = tk_map_slot(&tracks->thread_by_ids, key);
	if (*row == TK_NONE) {
		*row = (uint32_t)tracks->threads.count;
		TK_PUSH(tracks->threads,
			{.process = tk_trace_process_of(tracks, event), .tid = event->tid});
	}
	return *row;
}

void tk_trace_mark_sampled(struct tk_trace_tracks *tracks, uint32_t thread)
{
	struct tk_trace_thread *track = &tracks->threads.items[thread];
	track->used = track->sampled = true;
	tracks->processes.items[track->process].sampled = true;
}

static uint32_t add_process(struct tk_trace_process *process, struct tk_profile *profile)
{
	if (process->index != TK_NONE)
		return process->index;
	const char *name = tk_string(profile, process->name.i ? process->name : process->pid.text);
	const char *labels = tk_string(profile, process->labels);
	TK_AUTO(free)
	char *title = *name && *labels ? tk_format("%s (%s)", name, labels)
				       : tk_strdup(*name ? name : labels);
	return process->index = tk_profile_add_process(profile, process->pid.number, title);
}

static bool is_main(const struct tk_trace_tracks *tracks, const struct tk_trace_thread *thread,
		    const struct tk_profile *profile)
{
	const char *name = tk_string(profile, thread->name);
	if (!strncmp(name, "Cr", 2) && strlen(name) >= 6 && !strcmp(strchr(name, 0) - 4, "Main"))
		return true;
	return thread->tid.key == tracks->processes.items[thread->process].pid.key;
}

struct rank {
	double keys[7];
	uint32_t row;
};

static int compare_ranks(const void *a, const void *b)
{
	const struct rank *x = a, *y = b;
	for (size_t i = 0; i < TK_COUNT(x->keys); i++)
		if (x->keys[i] != y->keys[i])
			return x->keys[i] < y->keys[i] ? -1 : 1;
	return 0;
}

void tk_trace_tracks_add(struct tk_trace_tracks *tracks, struct tk_profile *profile)
{
	TK_AUTO(free) struct rank *ranks = TK_NEW(struct rank, tracks->threads.count);
	size_t count = 0;
	for (uint32_t row = 0; row < tracks->threads.count; row++) {
		const struct tk_trace_thread *thread = &tracks->threads.items[row];
		const struct tk_trace_process *process = &tracks->processes.items[thread->process];
		if (thread->used)
			ranks[count++] = (struct rank){{process->sort_index, !process->sampled,
							thread->process, thread->sort_index,
							!is_main(tracks, thread, profile),
							!thread->sampled, row},
						       row};
	}
	qsort(ranks, count, sizeof *ranks, compare_ranks);

	for (size_t i = 0; i < count; i++) {
		struct tk_trace_thread *thread = &tracks->threads.items[ranks[i].row];
		uint32_t process = add_process(&tracks->processes.items[thread->process], profile);
		const char *name =
			tk_string(profile, thread->name.i ? thread->name : thread->tid.text);
		thread->index = tk_profile_add_thread(profile, process, thread->tid.number,
						      *name ? name : "Chrome Thread");
		profile->threads.items[thread->index].main = is_main(tracks, thread, profile);
	}
	for (size_t i = 0; i < tracks->processes.count; i++)
		if (tracks->processes.items[i].used)
			add_process(&tracks->processes.items[i], profile);
}
