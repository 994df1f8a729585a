// Cuts blocked and idle samples at the edges of waits.
#include "analysis/waits/wait_pieces.h"

#include "base/search.h"

size_t tk_first_wait_after(const struct tk_thread *thread, int64_t time_ns)
{
	return TK_LOWER_BOUND(i, thread->waits.count,
			      thread->waits.items[i].samples_end_ns <= time_ns);
}

const struct tk_wait *tk_wait_at(const struct tk_thread *thread, enum tk_state state,
				 int64_t time_ns)
{
	size_t row = state < TK_BLOCKED ? SIZE_MAX : tk_first_wait_after(thread, time_ns);
	return row < thread->waits.count && thread->waits.items[row].samples_start_ns <= time_ns
		       ? &thread->waits.items[row]
		       : NULL;
}

const struct tk_wait *tk_wakers_own_wait(const struct tk_profile *profile,
					 const struct tk_wait *wait)
{
	const struct tk_thread *waker = &profile->threads.items[wait->waker];
	const struct tk_wait *longest = NULL;
	int64_t most_ns = (wait->end_ns - wait->start_ns) / 10;
	for (size_t row = tk_first_wait_after(waker, wait->start_ns);
	     row < waker->waits.count && waker->waits.items[row].start_ns < wait->end_ns; row++) {
		const struct tk_wait *own = &waker->waits.items[row];
		int64_t ns =
			TK_MIN(own->end_ns, wait->end_ns) - TK_MAX(own->start_ns, wait->start_ns);
		if (ns >= most_ns && own != wait) {
			most_ns = ns;
			longest = own;
		}
	}
	return longest;
}

struct tk_wait_pieces tk_wait_pieces(const struct tk_selection *selection, uint32_t thread)
{
	return (struct tk_wait_pieces){tk_selection_pieces(selection, thread),
				       &selection->profile->threads.items[thread]};
}

bool tk_wait_pieces_next(struct tk_wait_pieces *pieces, struct tk_piece *out,
			 const struct tk_wait **wait)
{
	const struct tk_thread *thread = pieces->thread;
	const struct tk_sample *whole = &pieces->whole.sample;
	if (pieces->done_ns == whole->duration_ns) {
		pieces->done_ns = 0;
		if (!tk_pieces_next(&pieces->pieces, &pieces->whole))
			return false;
	}
	*out = pieces->whole;
	int64_t start_ns = whole->start_ns + pieces->done_ns;
	*wait = tk_wait_at(thread, whole->state, start_ns);

	int64_t end_ns = whole->start_ns + whole->duration_ns;
	if (*wait) {
		end_ns = TK_MIN(end_ns, (*wait)->samples_end_ns);
	} else if (whole->state >= TK_BLOCKED) {
		size_t next = tk_first_wait_after(thread, start_ns);
		if (next < thread->waits.count)
			end_ns = TK_MIN(end_ns, thread->waits.items[next].samples_start_ns);
	}
	pieces->done_ns += end_ns - start_ns;
	if (end_ns - start_ns < whole->duration_ns) {
		double part = (double)(end_ns - start_ns) / (double)whole->duration_ns;
		out->sample.start_ns = start_ns;
		out->sample.duration_ns = end_ns - start_ns;
		out->share *= part;
		out->weight *= part;
	}
	return true;
}
