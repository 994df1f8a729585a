// Keeps the kernel's latest stacks in a table of fixed size, and joins them to user stacks.
#include "record/model/kernel_stacks.h"

#include "base/hash.h"
#include "profile/kernel_time.h"
#include "record/model/samples.h"

enum {
	BUCKETS = 1024,
	WAYS = 8,
};

struct kept_stack {
	pid_t tid;
	uint32_t site;
	bool used;
	TK_ARRAY(tk_frame_id) frames;
};

struct tk_kernel_stacks {
	struct bucket {
		struct kept_stack ways[WAYS];
		unsigned next; // The oldest, which is replaced next.
	} buckets[BUCKETS];
};

static struct bucket *bucket_of(struct tk_kernel_stacks *stacks, pid_t tid, uint32_t site)
{
	return &stacks->buckets[tk_hash_pair((uint32_t)tid, site) % BUCKETS];
}

void tk_kernel_stacks_add(struct tk_recording *recording, pid_t tid, uint32_t site,
			  const tk_frame_id *frames, size_t count)
{
	if (!recording->kernel_stacks)
		recording->kernel_stacks = TK_NEW(struct tk_kernel_stacks, 1);
	struct bucket *bucket = bucket_of(recording->kernel_stacks, tid, site);
	struct kept_stack *kept = &bucket->ways[bucket->next++ % WAYS];
	kept->tid = tid;
	kept->site = site;
	kept->used = false;
	kept->frames.count = 0;
	for (size_t i = 0; i < count; i++)
		TK_PUSH(kept->frames, frames[i]);
}

// Returns how many it has put in `out`.
static size_t take_stacks(struct tk_kernel_stacks *stacks, pid_t tid, uint32_t site,
			  const struct kept_stack *out[WAYS])
{
	struct bucket *bucket = bucket_of(stacks, tid, site);
	size_t count = 0;
	for (unsigned age = 1; age <= WAYS; age++) {
		struct kept_stack *kept = &bucket->ways[(bucket->next - age) % WAYS];
		if (kept->tid != tid || kept->site != site || (kept->used && count))
			continue;
		kept->used = true;
		out[count++] = kept;
	}
	return count;
}

void tk_thread_add_kernel_sample(struct tk_recording *recording, struct tk_recorded_thread *thread,
				 struct tk_sample sample, int64_t weight_ns,
				 enum tk_kernel_entry entry, uint32_t site)
{
	struct tk_profile *profile = recording->profile;
	if (weight_ns <= 0)
		return;
	const char *name = entry == TK_IN_PAGE_FAULT ? TK_FAULT_NAME : TK_SYSCALL_NAME;
	tk_stack_id entered = tk_stacks_intern(&profile->stacks, sample.stack,
					       tk_kernel_frame_named(profile, name));
	const struct kept_stack *kept[WAYS];
	size_t count = recording->kernel_stacks && thread->tid
			       ? take_stacks(recording->kernel_stacks, thread->tid, site, kept)
			       : 0;
	for (size_t left = TK_MAX(count, (size_t)1); left; left--) {
		sample.stack = entered;
		for (size_t i = 0; count && i < kept[left - 1]->frames.count; i++)
			sample.stack = tk_stacks_intern(&profile->stacks, sample.stack,
							kept[left - 1]->frames.items[i]);
		int64_t share_ns = weight_ns / (int64_t)left;
		tk_recording_add_sample(recording, thread->row, sample, share_ns);
		weight_ns -= share_ns;
	}
}

void tk_kernel_stacks_forget(struct tk_recording *recording)
{
	struct tk_kernel_stacks *stacks = TK_TAKE(recording->kernel_stacks);
	for (size_t i = 0; stacks && i < (size_t)BUCKETS * WAYS; i++)
		free(stacks->buckets[i / WAYS].ways[i % WAYS].frames.items);
	free(stacks);
}
