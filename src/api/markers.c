// Hands markers, flows and counters to the agent, if there is one.
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "api/thread.h"

// The caller's header may be older or newer than this library.
static struct tokay_marker as_known(const struct tokay_marker *marker, size_t size)
{
	struct tokay_marker known = {0};
	memcpy(&known, marker, TK_MIN(size, sizeof known));
	return known;
}

void tokay_mark(const char *name)
{
	const struct tk_agent_calls *agent = tk_agent();
	if (agent)
		agent->mark_name(name);
}

void tokay_mark_sized(const struct tokay_marker *marker, size_t size)
{
	const struct tk_agent_calls *agent = tk_agent();
	if (!agent || !marker)
		return;
	struct tokay_marker known = as_known(marker, size);
	agent->mark(&known, TK_CALLER_SP());
}

uint64_t tokay_span_begin(const char *name)
{
	const struct tk_agent_calls *agent = tk_agent();
	return agent ? agent->open_span(&(struct tokay_marker){.name = name}, 0) : 0;
}

uint64_t tokay_span_begin_sized(const struct tokay_marker *marker, size_t size)
{
	const struct tk_agent_calls *agent = tk_agent();
	if (!agent || !marker)
		return 0;
	struct tokay_marker known = as_known(marker, size);
	return agent->open_span(&known, TK_CALLER_SP());
}

void tokay_span_end(uint64_t span)
{
	const struct tk_agent_calls *agent = tk_agent();
	if (agent && span)
		agent->close_span(span);
}

static void mark_flow(uint64_t flow, const char *name, enum tokay_field_type type)
{
	const struct tk_agent_calls *agent = tk_agent();
	struct tokay_field field = {"flow", type, {.integer = (int64_t)flow}};
	if (agent)
		agent->mark(&(struct tokay_marker){name, .fields = &field, .field_count = 1}, 0);
}

// An id holds the thread's, so that no two processes make the same. It fits a JSON number.
uint64_t tokay_flow_begin(const char *name)
{
	static _Atomic uint32_t flows;
	const struct tk_program_thread *thread = tk_own_thread();
	uint64_t flow = (uint64_t)(thread ? thread->tid : 1) << 31 | (flows++ & INT32_MAX);
	mark_flow(flow, name, TOKAY_FIELD_FLOW);
	return flow;
}

void tokay_flow_step(uint64_t flow, const char *name)
{
	mark_flow(flow, name, TOKAY_FIELD_FLOW);
}

void tokay_flow_end(uint64_t flow, const char *name)
{
	mark_flow(flow, name, TOKAY_FIELD_FLOW_END);
}

uint64_t tokay_now_ns(void)
{
	struct timespec now = {0};
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static bool is_same(double a, double b)
{
	return !__builtin_islessgreater(a, b);
}

// Each point is the whole value, so one that is lost leaves the others right. If another thread has
// changed it meanwhile, this point may be the later of the two, so the newer value follows it.
static void send(struct tokay_counter *counter, double value)
{
	const struct tk_agent_calls *agent = tk_agent();
	for (int tries = 0; agent && tries < 3; tries++) {
		double sent = value;
		agent->count(counter->name, counter->unit, counter->flags & TOKAY_COUNTER_TOTAL,
			     sent);
		__atomic_load(&counter->value, &value, __ATOMIC_RELAXED);
		if (is_same(value, sent))
			break;
	}
}

void tokay_counter_set(struct tokay_counter *counter, double value)
{
	if (!counter)
		return;
	__atomic_store(&counter->value, &value, __ATOMIC_RELAXED);
	send(counter, value);
}

void tokay_counter_add(struct tokay_counter *counter, double amount)
{
	if (!counter)
		return;
	double before, after;
	__atomic_load(&counter->value, &before, __ATOMIC_RELAXED);
	do
		after = before + amount;
	while (!__atomic_compare_exchange(&counter->value, &before, &after, true, __ATOMIC_RELAXED,
					  __ATOMIC_RELAXED));
	send(counter, after);
}

int tokay_is_recording(void)
{
	const struct tk_agent_calls *agent = tk_agent();
	return agent && agent->is_recording();
}

const char *tokay_version(void)
{
	return TK_VERSION;
}
