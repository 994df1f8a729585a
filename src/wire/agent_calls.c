// Compares what a seccomp filter forbids with what the agent needs.
#include "wire/agent_calls.h"

#define EQUALS(call) number == (call) ||
#define IS_FORBIDDEN(call) tk_call_set_has(forbidden, call) ||

const struct tk_call_set tk_all_calls = {{[0 ... TK_SYSTEM_CALLS / 64 - 1] = UINT64_MAX}};

void tk_calls_note_verdict(struct tk_call_set *forbidden, long number, enum tk_verdict verdict)
{
	bool may_fail = TK_FOR_EACH_SESSION_CALL(EQUALS) TK_FOR_EACH_RELAYED_CALL(EQUALS) false;
	if (verdict > (may_fail ? TK_VERDICT_FAILS : TK_VERDICT_ALLOWED))
		forbidden->bits[number / 64] |= UINT64_C(1) << number % 64;
}

bool tk_calls_allow_timers(const struct tk_call_set *forbidden)
{
	return !(TK_FOR_EACH_VITAL_CALL(IS_FORBIDDEN) false);
}

bool tk_calls_allow_sessions(const struct tk_call_set *forbidden)
{
	return tk_calls_allow_timers(forbidden) && !(TK_FOR_EACH_SESSION_CALL(IS_FORBIDDEN) false);
}
