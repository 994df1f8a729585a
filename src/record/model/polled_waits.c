// Joins the spans of one wait, and short waits for one object.
#include "record/model/polled_waits.h"

#include "process/clock.h"

// Short waits that follow each other are kept as one series, up to this length.
#define LONGEST_SERIES_NS (20 * TK_MS)
// A shorter timed wait may be in a series that the agent has yet to log.
#define SHORTEST_LOST_NS (2 * TK_MS)

static bool is_open(const struct tk_polled_waits *waits)
{
	const struct tk_seen_span *open = &waits->open;
	return open->wait.target.rule != TK_NO_TARGET &&
	       !(open->wait.timed_since_ns && open->wait.timed_since_ns < waits->timed_until_ns);
}

static bool is_same_wait(const struct tk_seen_span *span, const struct tk_seen_wait *wait,
			 uint64_t timeslices)
{
	if (span->wait.timed_since_ns || wait->timed_since_ns)
		return span->wait.timed_since_ns == wait->timed_since_ns;
	return span->timeslices == timeslices && wait->target.rule != TK_NO_TARGET;
}

static struct tk_wait row_of(const struct tk_seen_span *span)
{
	return (struct tk_wait){
		.start_ns = span->start_ns,
		.end_ns = span->end_ns,
		.count = !span->is_scattered,
		.object = span->wait.target.object,
		.waker = TK_NONE,
		.waker_stack = TK_NO_STACK,
	};
}

static void end_open(struct tk_polled_waits *waits, struct tk_wait_pairs *pairs,
		     enum tk_last_wait last)
{
	const struct tk_seen_span *open = &waits->open;
	bool is_timed = open->wait.timed_since_ns;
	enum tk_wake_rule rule = open->wait.target.rule;
	if (is_open(waits) && (!is_timed || waits->is_in_profile ||
			       open->end_ns - open->start_ns >= SHORTEST_LOST_NS))
		tk_wait_pairs_add_wait(
			pairs, (struct tk_ended_wait){
				       .row = row_of(open),
				       .thread = waits->thread,
				       .target = open->wait.target,
				       .from_ns = waits->last_start_ns,
				       .until_ns = open->until_ns,
				       .last = last,
				       .trusts_awaited = waits->has_agent &&
							 (rule == TK_BY_DATA || rule == TK_BY_ROOM),
			       });
	waits->open = (struct tk_seen_span){0};
	waits->is_in_profile = waits->is_in_segment = false;
}

static void add_span(struct tk_polled_waits *waits, struct tk_wait_pairs *pairs,
		     struct tk_seen_span span)
{
	struct tk_seen_span *open = &waits->open;
	// The wait was first seen before the agent's thread was known.
	if (span.wait.timed_since_ns && !open->wait.timed_since_ns &&
	    open->timeslices == span.timeslices && !waits->is_in_profile)
		*open = (struct tk_seen_span){0};
	bool has_open = open->wait.target.rule != TK_NO_TARGET;
	bool goes_on = has_open && is_same_wait(open, &span.wait, span.timeslices);
	bool joins = has_open && !goes_on && !waits->is_in_profile && !span.wait.timed_since_ns &&
		     !open->wait.timed_since_ns && (span.is_scattered || open->is_scattered) &&
		     span.wait.target.object == open->wait.target.object &&
		     span.start_ns >= waits->timed_until_ns &&
		     span.start_ns - open->end_ns < TK_MS &&
		     span.end_ns - open->start_ns < LONGEST_SERIES_NS;
	int64_t earliest_ns = has_open ? open->end_ns : 0;
	if (!goes_on && !joins)
		end_open(waits, pairs, TK_NOT_LAST);
	if (!goes_on)
		waits->last_start_ns =
			span.wait.timed_since_ns ? span.wait.timed_since_ns : span.since_ns;
	if (goes_on || joins) {
		// A wait that was seen twice is one wait, whatever came before and after it.
		span.is_scattered = joins || (open->is_scattered && span.is_scattered);
		span.start_ns = open->start_ns;
		span.end_ns = TK_MAX(span.end_ns, open->end_ns);
		*open = span;
		return;
	}
	if (span.wait.timed_since_ns) {
		span.start_ns = span.wait.timed_since_ns;
		span.is_scattered = false;
	} else {
		span.start_ns = TK_MAX(span.start_ns, earliest_ns);
	}
	span.end_ns = TK_MAX(span.end_ns, span.start_ns);
	*open = span;
}

static void take_spans(struct tk_polled_waits *waits, struct tk_offcpu_time *offcpu,
		       struct tk_wait_pairs *pairs)
{
	for (size_t i = 0; i < offcpu->spans.count; i++)
		add_span(waits, pairs, offcpu->spans.items[i]);
	offcpu->spans.count = 0;
}

void tk_polled_waits_flush(struct tk_polled_waits *waits, struct tk_offcpu_time *offcpu,
			   struct tk_wait_pairs *pairs, struct tk_profile *profile)
{
	take_spans(waits, offcpu, pairs);
	const struct tk_reading *settled = &offcpu->readings.items[0];
	if (!is_open(waits) || !is_same_wait(&waits->open, &settled->seen, settled->timeslices)) {
		end_open(waits, pairs, TK_NOT_LAST);
		return;
	}
	const struct tk_reading *last = tk_offcpu_time_last(offcpu);
	uint32_t awaited = last->seen.target.awaited;
	if (!is_same_wait(&waits->open, &last->seen, last->timeslices) ||
	    (waits->is_in_segment && awaited == waits->awaited_in_profile))
		return;
	struct tk_wait row = row_of(&waits->open);
	row.end_ns = TK_NO_TIME;
	row.waker = waits->awaited_in_profile = awaited;
	TK_PUSH(profile->threads.items[waits->thread].waits, row);
	waits->is_in_profile = waits->is_in_segment = true;
}

void tk_polled_waits_close(struct tk_polled_waits *waits, struct tk_offcpu_time *offcpu,
			   struct tk_wait_pairs *pairs, enum tk_last_wait last)
{
	take_spans(waits, offcpu, pairs);
	// A thread that is killed may be seen to run once more.
	bool was_last = tk_offcpu_time_last(offcpu)->time_ns - waits->open.until_ns < 10 * TK_MS;
	end_open(waits, pairs, was_last ? last : TK_NOT_LAST);
}
