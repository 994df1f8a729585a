// Makes the agent's own system calls, and counts those that are under way.
#include "agent/system/confinement.h"

#include <stdatomic.h>
#include <time.h>

#include "wire/system_call.h"

enum {
	COUNTER_BITS = 5,
	PAUSE_NS = 100 * 1000,
	// A handler may have jumped out of a call, and left its count behind.
	MOST_PAUSES = 10000,
	SPINS_FOR_A_PAUSE = 100000,
};

struct tk_call_set tk_forbidden_calls;
struct tk_call_set tk_filtered_calls;

// Each has a cache line, and threads are spread over them by their stacks.
static struct {
	_Alignas(64) _Atomic uint32_t count;
} under_way[1 << COUNTER_BITS];

TK_INTERCEPT long tk_syscall_if_allowed(long number, long a, long b, long c, long d, long e, long f)
{
	uint32_t hash = (uint32_t)(tk_stack_pointer() >> 16) * 0x9e3779b1U;
	_Atomic uint32_t *count = &under_way[hash >> (32 - COUNTER_BITS)].count;
	++*count;
	uint64_t forbidden =
		__atomic_load_n(&tk_forbidden_calls.bits[number / 64], __ATOMIC_SEQ_CST);
	long result = forbidden >> number % 64 & 1 ? -EPERM : tk_syscall6(number, a, b, c, d, e, f);
	--*count;
	return result;
}

// It takes the place of wire's own.
long tk_wire_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	long result = tk_syscall_if_allowed(number, a, b, c, d, e, f);
	if (result >= 0)
		return result;
	errno = (int)-result;
	return -1;
}

// The new filter has not been set yet, so only the earlier ones matter.
static void pause_briefly(void)
{
	if (!tk_call_set_has(&tk_filtered_calls, SYS_nanosleep))
		tk_syscall6(SYS_nanosleep, (long)&(struct timespec){.tv_nsec = PAUSE_NS}, 0, 0, 0,
			    0, 0);
	else
		for (volatile int i = 0; i < SPINS_FOR_A_PAUSE; i++)
			continue;
}

// Returns whether any of them was not in the set. Two threads may each set a filter at once.
static bool add_to(struct tk_call_set *set, const struct tk_call_set *calls)
{
	bool is_new = false;
	for (size_t i = 0; i < TK_COUNT(calls->bits); i++)
		is_new |= (calls->bits[i] & ~__atomic_fetch_or(&set->bits[i], calls->bits[i],
							       __ATOMIC_SEQ_CST)) != 0;
	return is_new;
}

static void forbid_and_wait(const struct tk_call_set *calls)
{
	if (!add_to(&tk_forbidden_calls, calls))
		return;
	int pauses = 0;
	for (size_t i = 0; i < TK_COUNT(under_way); i++)
		while (under_way[i].count && pauses++ < MOST_PAUSES)
			pause_briefly();
}

void tk_confinement_forbid(const struct tk_call_set *calls)
{
	forbid_and_wait(calls);
	add_to(&tk_filtered_calls, calls);
}

void tk_confinement_forbid_all(void)
{
	struct tk_call_set all = tk_all_calls;
	all.bits[SYS_close / 64] &= ~(UINT64_C(1) << SYS_close % 64);
	forbid_and_wait(&all);
}

void tk_confinement_allow_unfiltered(void)
{
	tk_forbidden_calls = tk_filtered_calls;
}

TK_INTERCEPT void tk_confinement_note_fork(void)
{
	for (size_t i = 0; i < TK_COUNT(under_way); i++)
		if (under_way[i].count)
			under_way[i].count = 0;
}
