// Follows a wait to its waker, a parent's waits to its slowest child, and a child to its parent.
#include "analysis/waits/wakers.h"

#include "analysis/process_tree.h"

// A process is found to have ended within this time of the wake-up that its exit causes.
#define EXIT_SLACK_NS INT64_C(20000000)

struct tk_wakers tk_wakers_of(const struct tk_profile *profile)
{
	struct tk_wakers wakers = {profile, tk_find_parent_processes(profile),
				   TK_NEW(uint32_t, profile->processes.count),
				   TK_NEW(uint32_t *, profile->threads.count)};
	TK_AUTO(free) uint32_t *counts = TK_NEW(uint32_t, profile->processes.count);
	memset(wakers.only_threads, 0xff, profile->processes.count * sizeof *wakers.only_threads);
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		uint32_t process = profile->threads.items[i].process;
		wakers.only_threads[process] = counts[process]++ ? TK_NONE : i;
	}
	return wakers;
}

void tk_wakers_release(struct tk_wakers *wakers)
{
	for (size_t i = 0; wakers->followed && i < wakers->profile->threads.count; i++)
		free(wakers->followed[i]);
	free(wakers->followed);
	free(wakers->parents);
	free(wakers->only_threads);
}

// Ninja learns of a command's end by polling its children's pipes.
static bool is_for_any_child(const struct tk_wakers *wakers, const struct tk_thread *thread,
			     const struct tk_wait *wait)
{
	const struct tk_profile *profile = wakers->profile;
	const struct tk_wait_object *object = &profile->wait_objects.items[wait->object];
	if (object->kind == TK_WAIT_CHILD)
		return !object->address;
	if (object->kind != TK_WAIT_POLL || wait->waker == TK_NONE)
		return false;
	uint32_t process = profile->threads.items[wait->waker].process;
	return wakers->parents[process] == thread->process &&
	       profile->processes.items[process].end_ns <= wait->end_ns + EXIT_SLACK_NS;
}

// A child that was killed, such as a server that a script stops when it is done, held nothing up.
static bool ended_by_itself(const struct tk_profile *profile, uint32_t thread)
{
	const struct tk_process *process =
		&profile->processes.items[profile->threads.items[thread].process];
	return !process->has_wait_status || !(process->wait_status & 0x7f);
}

static uint32_t *find_followed(const struct tk_wakers *wakers, uint32_t index)
{
	const struct tk_profile *profile = wakers->profile;
	const struct tk_thread *thread = &profile->threads.items[index];
	uint32_t *followed = TK_NEW(uint32_t, thread->waits.count);
	uint32_t child = TK_NONE; // The one that a later wait was for.
	for (size_t row = thread->waits.count; row--;) {
		const struct tk_wait *wait = &thread->waits.items[row];
		followed[row] = wait->waker == index ? TK_NONE : wait->waker;
		if (!is_for_any_child(wakers, thread, wait))
			continue;
		// The parent forks between two waits, whose ends may be known only roughly.
		int64_t middle_ns = (wait->start_ns + wait->end_ns) / 2;
		if (child != TK_NONE && profile->threads.items[child].start_ns <= middle_ns)
			followed[row] = child;
		else if (followed[row] != TK_NONE && ended_by_itself(profile, followed[row]))
			child = followed[row];
	}
	return followed;
}

uint32_t tk_followed_thread(struct tk_wakers *wakers, uint32_t thread, size_t wait)
{
	if (!wakers->followed[thread])
		wakers->followed[thread] = find_followed(wakers, thread);
	return wakers->followed[thread][wait];
}

uint32_t tk_creator_of(const struct tk_wakers *wakers, uint32_t thread)
{
	const struct tk_thread *row = &wakers->profile->threads.items[thread];
	uint32_t parent = wakers->parents[row->process];
	return row->main && parent != TK_NONE ? wakers->only_threads[parent] : TK_NONE;
}
