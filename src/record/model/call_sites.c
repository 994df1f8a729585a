// Keeps one open run for each place that a thread has lately called from.
#include "record/model/call_sites.h"

#include "wire/calls.h"

enum {
	MOST_SITES = 128,
};

void tk_call_sites_release(struct tk_call_sites *sites)
{
	TK_CLEAR(sites->all);
	TK_CLEAR(sites->finished);
	tk_map_release(&sites->futex_waits);
}

// The next run of the site carries on from this one's end.
static void finish_run(struct tk_call_sites *sites, struct tk_call_site *site)
{
	if (site->changed)
		TK_PUSH(sites->finished, site->run);
	site->changed = false;
	site->run.start_ns = site->run.end_ns;
	site->run.gap_ns = site->run.turn_ns = 0;
}

static struct tk_call_site *find(const struct tk_call_sites *sites, tk_stack_id stack)
{
	for (size_t i = 0; i < sites->all.count; i++)
		if (sites->all.items[i].run.stack.i == stack.i)
			return &sites->all.items[i];
	return NULL;
}

// A site that is forgotten loses only its count, which its earlier runs have.
static struct tk_call_site *make_room(struct tk_call_sites *sites)
{
	if (sites->all.count < MOST_SITES) {
		TK_PUSH(sites->all, {0});
		return &sites->all.items[sites->all.count - 1];
	}
	struct tk_call_site *oldest = sites->all.items;
	for (struct tk_call_site *site = oldest; site < sites->all.items + MOST_SITES; site++)
		if (site->run.end_ns < oldest->run.end_ns)
			oldest = site;
	finish_run(sites, oldest);
	return oldest;
}

// Without names, and from the calls so far.
static int64_t guess_turn_ns(const struct tk_call_sites *sites, const struct tk_loop_calls *call)
{
	bool declared = call->source == TK_LOOP_DECLARED;
	int64_t turn_ns = call->calls >= (declared ? 2 : TK_LOOP_LEAST_CALLS) ? call->gap_ns : 0;
	for (size_t i = 0; i < sites->all.count; i++) {
		const struct tk_loop_calls *other = &sites->all.items[i].run;
		if (other->source == TK_LOOP_DECLARED ||
		    (call->object && other->object == call->object))
			turn_ns = TK_MIN(turn_ns, call->start_ns - other->end_ns);
		else if (!declared && other->calls >= TK_LOOP_LEAST_CALLS && other->sp > call->sp)
			return 0;
	}
	return turn_ns;
}

void tk_call_sites_enter(struct tk_call_sites *sites, struct tk_loop_calls call)
{
	struct tk_call_site *site = find(sites, call.stack);
	int64_t sure_since_ns = TK_MAX(sites->sure_since_ns, site ? site->run.end_ns : 0);
	// A loop that has a new epoll instance has been left and started again.
	bool restarted =
		site && site->run.object != call.object && (call.object & TK_OBJECT_IS_EPOLL);
	call.end_ns = call.start_ns;
	call.image = sites->image;
	call.jank_ns = sites->jank_ns;
	call.calls = site ? site->run.calls + 1 : 1;
	call.gap_ns = restarted || call.source == TK_LOOP_SEEN
			      ? 0
			      : TK_MAX(call.start_ns - sure_since_ns, INT64_C(0));
	call.turn_ns = call.gap_ns >= call.jank_ns ? guess_turn_ns(sites, &call) : 0;

	if (!site) {
		site = make_room(sites);
	} else if (call.start_ns - site->run.end_ns >= sites->jank_ns ||
		   call.source != site->run.source) {
		finish_run(sites, site);
	} else {
		call.end_ns = TK_MAX(call.start_ns, site->run.end_ns);
		call.start_ns = site->run.start_ns;
		call.gap_ns = site->run.gap_ns;
		call.turn_ns = site->run.turn_ns;
	}
	*site = (struct tk_call_site){call, .changed = true,
				      .in_call = call.source != TK_LOOP_SEEN};
}

static void extend(struct tk_call_site *site, int64_t time_ns)
{
	site->changed |= time_ns > site->run.end_ns;
	site->run.end_ns = TK_MAX(site->run.end_ns, time_ns);
}

void tk_call_sites_leave(struct tk_call_sites *sites, tk_stack_id stack, int64_t time_ns)
{
	struct tk_call_site *site = find(sites, stack);
	if (!site || (!site->in_call && site->run.source != TK_LOOP_SEEN))
		return;
	extend(site, time_ns);
	site->in_call = false;
}

void tk_call_sites_count_futex(struct tk_call_sites *sites, struct tk_loop_calls call)
{
	uint32_t *count = tk_map_slot(&sites->futex_waits, call.stack.i);
	*count = *count == TK_NONE ? 1 : *count + 1;
	if (*count < TK_LOOP_LEAST_CALLS || (*count > TK_LOOP_LEAST_CALLS && *count & (*count - 1)))
		return;
	call.end_ns = call.start_ns;
	call.source = TK_LOOP_FUTEX;
	call.image = sites->image;
	call.calls = *count;
	call.jank_ns = sites->jank_ns;
	TK_PUSH(sites->finished, call);
}

void tk_call_sites_restart(struct tk_call_sites *sites, int64_t time_ns)
{
	for (size_t i = 0; i < sites->all.count; i++)
		finish_run(sites, &sites->all.items[i]);
	sites->all.count = 0;
	sites->image++;
	sites->sure_since_ns = time_ns;
}

void tk_call_sites_flush(struct tk_call_sites *sites, struct tk_profile *profile,
			 struct tk_thread *thread, int64_t time_ns)
{
	for (size_t i = 0; i < sites->all.count; i++) {
		if (sites->all.items[i].in_call)
			extend(&sites->all.items[i], time_ns);
		finish_run(sites, &sites->all.items[i]);
	}
	for (size_t i = 0; i < sites->finished.count; i++)
		tk_loop_calls_put(profile, thread, &sites->finished.items[i]);
	sites->finished.count = 0;
}
