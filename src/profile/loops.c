// Decides which of a thread's calls of poll, select or epoll_wait is its event loop.
//
// The loop's call is the one nearest the root of the stack that is made repeatedly with one stack.
// A deeper call is taken to be a handler's, unless it belongs to a known loop, the program declared
// it idle, or it is the loop's call reached by another path.
#include "profile/loops.h"

#include "base/hash.h"
#include "profile/known_waits.h"

enum {
	MOST_LOOPS = 64,
};

// All the calls from one place.
struct site {
	struct tk_loop_calls calls; // From the first to the last.
	uint64_t place;
	int64_t stacks;     // How many stacks lead here. They differ only in their labels.
	uint32_t frames;    // The depth of the stack, without inlined calls and labels.
	tk_frame_id caller; // The frame that called libc's function.
	bool changeable;    // Its stack is truncated, or has code that a JIT may recompile.
	enum tk_loop_relation known;
	bool is_loop;
};

typedef TK_ARRAY(struct site) site_list;

struct choice {
	struct site *items[MOST_LOOPS];
	size_t count;
};

void tk_loops_release(struct tk_loops *loops)
{
	tk_map_release(&loops->places);
	TK_CLEAR(loops->janks);
	TK_CLEAR(loops->waits);
}

static void describe(const struct tk_profile *profile, tk_stack_id stack, struct site *site)
{
	site->caller = TK_NO_FRAME;
	for (; stack.i != TK_NONE; stack = profile->stacks.parent[stack.i]) {
		const struct tk_frame *frame = tk_stack_frame(profile, stack);
		uint32_t flags = tk_func(profile, frame->func)->flags;
		if (flags & TK_FUNC_LABEL)
			continue;
		if (site->frames)
			site->place = tk_hash_add(site->place, profile->stacks.frame[stack.i].i);
		if (site->frames && site->caller.i == TK_NONE)
			site->caller = profile->stacks.frame[stack.i];
		site->changeable |= (flags & (TK_FUNC_MANAGED | TK_FUNC_SYNTHETIC)) != 0;
		site->frames += !frame->inline_depth;
	}
}

uint64_t tk_wait_place(const struct tk_profile *profile, tk_stack_id wait)
{
	struct site site = {0};
	describe(profile, wait, &site);
	return site.place;
}

// Returns the number of each run's site.
static uint32_t *gather_sites(const struct tk_profile *profile, const struct tk_loop_calls *runs,
			      size_t count, site_list *sites)
{
	uint32_t *numbers = TK_NEW(uint32_t, count);
	TK_RESERVE(*sites, (size_t)1);
	TK_AUTO(map) struct tk_map by_stack = {0};
	TK_AUTO(map) struct tk_map by_place = {0};
	for (size_t i = 0; i < count; i++) {
		uint32_t *known = tk_map_slot(&by_stack, runs[i].stack.i);
		if (*known == TK_NONE) {
			struct site site = {.calls = runs[i]};
			describe(profile, runs[i].stack, &site);
			uint32_t *number = tk_map_slot(&by_place, site.place);
			if (*number == TK_NONE) {
				*number = (uint32_t)sites->count;
				site.known = tk_known_loop(profile, runs[i].stack);
				TK_PUSH(*sites, site);
			}
			*known = *number;
			struct site *first = &sites->items[*number];
			first->calls.calls = TK_MAX(first->calls.calls, ++first->stacks);
		}
		struct tk_loop_calls *calls = &sites->items[numbers[i] = *known].calls;
		calls->end_ns = TK_MAX(calls->end_ns, runs[i].end_ns);
		calls->calls = TK_MAX(calls->calls, runs[i].calls);
		if (runs[i].source == TK_LOOP_DECLARED)
			calls->source = TK_LOOP_DECLARED;
	}
	return numbers;
}

// Whether `a` is nearer the stack's root than `b`. The stack pointer alone misleads where a
// function has a large buffer, and the number of frames where calls were inlined, so both must
// agree.
static bool is_shallower(const struct site *a, const struct site *b)
{
	return a->calls.sp > b->calls.sp &&
	       (a->frames < b->frames || a->changeable || b->changeable);
}

static bool overlap(const struct site *a, const struct site *b)
{
	return a->calls.start_ns < b->calls.end_ns && b->calls.start_ns < a->calls.end_ns;
}

static bool is_certain(const struct site *site)
{
	return site->known == TK_LOOP_OWN_WAIT || site->calls.source == TK_LOOP_DECLARED;
}

// Adds a site to the loops found so far, unless it is a handler of one, and removes those that are
// its handlers. Where the depth does not tell, the site that was called first is the loop.
static void consider(struct choice *choice, struct site *site)
{
	for (size_t i = 0; i < choice->count; i++) {
		const struct site *earlier = choice->items[i];
		if (is_shallower(earlier, site) ||
		    (!is_shallower(site, earlier) && overlap(earlier, site)))
			return;
	}
	size_t kept = 0;
	for (size_t i = 0; i < choice->count; i++)
		if (!is_shallower(site, choice->items[i]))
			choice->items[kept++] = choice->items[i];
	choice->count = kept;
	if (kept < MOST_LOOPS)
		choice->items[choice->count++] = site;
}

// Whether two stacks lead to what is one call in the source. A compiler may copy a loop's first
// iteration, and an interpreter or JIT takes another path to a call once it has run a few times.
static bool is_same_call(const struct site *loop, const struct site *site)
{
	if (!loop->calls.object || loop->calls.object != site->calls.object)
		return false;
	if (loop->calls.sp == site->calls.sp && loop->frames == site->frames)
		return !overlap(loop, site) || loop->caller.i != site->caller.i;
	return loop->caller.i == site->caller.i &&
	       (!overlap(loop, site) || loop->changeable || site->changeable);
}

static void choose_loops(site_list *sites, struct choice *choice)
{
	struct site *end = sites->items + sites->count;
	for (struct site *site = sites->items; site < end; site++)
		if (site->frames && site->known != TK_LOOP_HANDLER &&
		    site->known != TK_LOOP_NEVER && site->calls.calls >= TK_LOOP_LEAST_CALLS)
			consider(choice, site);
	for (struct site *site = sites->items; site < end; site++) {
		site->is_loop = is_certain(site);
		for (size_t i = 0; i < choice->count; i++)
			site->is_loop |=
				site == choice->items[i] || is_same_call(choice->items[i], site);
	}
}

static void find_janks(struct tk_loops *loops, const struct tk_loop_calls *runs, size_t count,
		       const site_list *sites, const uint32_t *numbers)
{
	const struct tk_loop_calls *last = NULL; // The run that has ended latest.
	int64_t loops_end_ns = TK_NO_TIME;       // When the loops that have begun are over.
	for (const struct tk_loop_calls *run = runs; run < runs + count; run++) {
		const struct site *site = &sites->items[numbers[run - runs]];
		if (!site->is_loop)
			continue;
		TK_PUSH(loops->waits, {run->start_ns, run->end_ns, run->gap_ns, run->stack,
				       .ends_turn = run->source != TK_LOOP_SEEN});
		loops->timed |= run->source != TK_LOOP_SEEN;
		loops->polled = !loops->timed;
		// The time between one loop and the next is no turn of either.
		bool in_loop = last && (run->start_ns <= loops_end_ns ||
					is_same_call(&sites->items[numbers[last - runs]], site));
		if (in_loop && last->source != TK_LOOP_SEEN) {
			int64_t start_ns = TK_MAX(last->end_ns, run->start_ns - run->gap_ns);
			if (run->start_ns - start_ns >= run->jank_ns)
				TK_PUSH(loops->janks, {start_ns, run->start_ns});
		}
		// A flight recorder has dropped the segment with the call before this turn. The
		// recorder measured the turn while it still had that call.
		if (!last && run->turn_ns >= run->jank_ns && run->turn_ns > run->start_ns)
			TK_PUSH(loops->janks, {run->start_ns - run->turn_ns, run->start_ns});
		if (!last || run->end_ns > last->end_ns)
			last = run;
		loops_end_ns = TK_MAX(loops_end_ns, site->calls.end_ns);
	}
}

void tk_loops_find(struct tk_loops *loops, const struct tk_profile *profile,
		   const struct tk_loop_calls *runs, size_t count)
{
	site_list sites = {0};
	TK_AUTO(free) uint32_t *numbers = gather_sites(profile, runs, count, &sites);
	struct choice choice = {0};
	choose_loops(&sites, &choice);
	find_janks(loops, runs, count, &sites, numbers);
	for (const struct site *site = sites.items; site < sites.items + sites.count; site++)
		if (site->is_loop && site->frames)
			*tk_map_slot(&loops->places, site->place) = 0;
	free(sites.items);
}
