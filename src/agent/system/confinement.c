// The system calls that seccomp filters have ruled out.
#include "agent/system/confinement.h"

#include <stddef.h>

struct tk_call_set tk_forbidden_calls;
struct tk_call_set tk_filtered_calls;

void tk_confinement_forbid(const struct tk_call_set *calls)
{
	// Two threads may each set a filter at once.
	for (size_t i = 0; i < TK_COUNT(calls->bits); i++) {
		__atomic_fetch_or(&tk_filtered_calls.bits[i], calls->bits[i], __ATOMIC_SEQ_CST);
		__atomic_fetch_or(&tk_forbidden_calls.bits[i], calls->bits[i], __ATOMIC_SEQ_CST);
	}
}

void tk_confinement_forbid_all(void)
{
	tk_forbidden_calls = tk_all_calls;
}
