// Groups threads that do one job into pools.
#include "profile/pools.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/map.h"

enum {
	SAMPLES_TRIED = 16,
};

static bool is_separator(char c)
{
	return strchr(" #-_:./[(", c);
}

// "StyleThread" for "StyleThread#4", "pool-1-thread" for "pool-1-thread-3". It replaces the
// buffer's contents.
static const char *pool_name(struct tk_buffer *scratch, const char *thread_name)
{
	size_t end = strlen(thread_name);
	// The number may be in brackets, or in front of a closing remark: "Thread-3 (worker)".
	const char *remark = strrchr(thread_name, '(');
	if (remark && remark > thread_name && remark[-1] == ' ' && !isdigit((uint8_t)remark[1]))
		end = (size_t)(remark - 1 - thread_name);
	const char *rest = thread_name + end;
	end -= end && strchr(")]", thread_name[end - 1]);

	size_t stem = end;
	while (stem && isdigit((uint8_t)thread_name[stem - 1]))
		stem--;
	bool numbered = stem < end;
	while (stem && is_separator(thread_name[stem - 1]))
		stem--;

	scratch->size = 0;
	if (numbered && stem)
		tk_buffer_put(scratch, thread_name, stem);
	tk_buffer_text(scratch, numbered && stem ? rest : thread_name);
	return tk_buffer_string(scratch);
}

// The outermost frame of the program's own in a whole stack, or none.
static tk_frame_id outermost_own_frame(const struct tk_profile *profile, tk_stack_id stack)
{
	const struct tk_stack_table *stacks = &profile->stacks;
	tk_frame_id found = TK_NO_FRAME;
	for (; stack.i != TK_NONE; stack = stacks->parent[stack.i]) {
		uint32_t flags = tk_func(profile, tk_stack_frame(profile, stack)->func)->flags;
		if (flags & TK_FUNC_SYNTHETIC)
			found = TK_NO_FRAME;
		else if (!(flags & TK_FUNC_LABEL) &&
			 !profile->categories.items[stacks->category[stack.i]].platform)
			found = stacks->frame[stack.i];
	}
	return found;
}

// C++ and Rust start every thread on one function of their runtime, which calls the real one.
static tk_frame_id entry_of(const struct tk_profile *profile, const struct tk_thread *thread)
{
	uint8_t category = tk_frame(profile, thread->entry)->category;
	if (category == TK_NO_CATEGORY || !profile->categories.items[category].platform)
		return thread->entry;
	for (size_t row = 0; row < TK_MIN(thread->samples.count, (size_t)SAMPLES_TRIED); row++) {
		// From the middle, past the thread's start-up.
		size_t at = (thread->samples.count / 2 + row) % thread->samples.count;
		tk_frame_id own = outermost_own_frame(profile, thread->samples.stack[at]);
		if (own.i != TK_NONE)
			return own;
	}
	return thread->entry;
}

static tk_string_id job_of(struct tk_profile *profile, const struct tk_thread *thread,
			   struct tk_buffer *scratch)
{
	if (thread->main || thread->pool.i)
		return (tk_string_id){0};
	if (!thread->named && thread->entry.i != TK_NONE)
		return tk_func(profile, tk_frame(profile, entry_of(profile, thread))->func)->name;
	return tk_intern(profile, pool_name(scratch, tk_string(profile, thread->name)));
}

static uint64_t key_of(const struct tk_thread *thread, tk_string_id job)
{
	return (uint64_t)thread->process << 32 | job.i;
}

void tk_profile_find_pools(struct tk_profile *profile)
{
	TK_AUTO(buffer) struct tk_buffer scratch = {0};
	TK_AUTO(free) tk_string_id *jobs = TK_NEW(tk_string_id, profile->threads.count);
	TK_AUTO(map) struct tk_map first_with_job = {0};
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		struct tk_thread *thread = &profile->threads.items[i];
		jobs[i] = job_of(profile, thread, &scratch);
		if (!jobs[i].i)
			continue;
		uint32_t *first = tk_map_slot(&first_with_job, key_of(thread, jobs[i]));
		if (*first == TK_NONE)
			*first = i;
		else
			thread->pool = profile->threads.items[*first].pool = jobs[i];
	}
}
