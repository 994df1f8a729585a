// Groups threads that do one job into pools.
#include "profile/pools.h"

#include <ctype.h>

#include "base/map.h"

static bool is_separator(char c)
{
	return strchr(" #-_:./[(", c);
}

const char *tk_pool_name(struct tk_buffer *scratch, const char *thread_name)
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

static tk_string_id job_of(struct tk_profile *profile, const struct tk_thread *thread,
			   struct tk_buffer *scratch)
{
	if (thread->main || thread->pool.i)
		return (tk_string_id){0};
	if (!thread->named && thread->entry.i != TK_NONE)
		return tk_func(profile, tk_frame(profile, thread->entry)->func)->name;
	return tk_intern(profile, tk_pool_name(scratch, tk_string(profile, thread->name)));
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
