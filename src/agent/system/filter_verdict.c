// Follows every way through a filter. Its jumps only go forward, so one pass does.
#include "agent/system/filter_verdict.h"

#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "base/macros.h"

static const struct tk_filter_state unknown = {.kind = TK_FILTER_UNKNOWN};

static void reach(const struct sock_fprog *filter, struct tk_filter_state *states, uint64_t at,
		  struct tk_filter_state state)
{
	if (at >= filter->len)
		return;
	bool agrees = states[at].kind == state.kind && states[at].value == state.value;
	states[at] = states[at].kind == TK_FILTER_UNREACHED || agrees ? state : unknown;
}

static struct tk_filter_state known(uint32_t value)
{
	return (struct tk_filter_state){value, TK_FILTER_KNOWN};
}

static bool jumps(struct sock_filter step, uint32_t value)
{
	switch (BPF_OP(step.code)) {
	case BPF_JEQ:
		return value == step.k;
	case BPF_JGT:
		return value > step.k;
	case BPF_JGE:
		return value >= step.k;
	default:
		return value & step.k;
	}
}

static enum tk_verdict verdict_of(struct sock_filter step)
{
	uint32_t action = BPF_RVAL(step.code) == BPF_K ? step.k & SECCOMP_RET_ACTION_FULL : 0;
	if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG)
		return TK_VERDICT_ALLOWED;
	// With an errno of 0, the call does nothing and returns 0, which could pass for a
	// descriptor.
	return action == SECCOMP_RET_ERRNO && step.k & SECCOMP_RET_DATA ? TK_VERDICT_FAILS
									: TK_VERDICT_FATAL;
}

enum tk_verdict tk_filter_verdict(const struct sock_fprog *filter, uint32_t architecture,
				  uint32_t number, struct tk_filter_state *states)
{
	enum tk_verdict worst = TK_VERDICT_ALLOWED;
	memset(states, 0, filter->len * sizeof *states);
	reach(filter, states, 0, known(0));
	for (uint64_t at = 0; at < filter->len; at++) {
		struct sock_filter step = filter->filter[at];
		struct tk_filter_state state = states[at];
		bool loads = step.code == (BPF_LD | BPF_W | BPF_ABS);
		if (state.kind == TK_FILTER_UNREACHED)
			continue;
		if (BPF_CLASS(step.code) == BPF_RET) {
			worst = TK_MAX(worst, verdict_of(step));
		} else if (step.code == (BPF_JMP | BPF_JA)) {
			reach(filter, states, at + 1 + step.k, state);
		} else if (BPF_CLASS(step.code) == BPF_JMP) {
			bool either = state.kind != TK_FILTER_KNOWN || BPF_SRC(step.code) != BPF_K;
			if (either || jumps(step, state.value))
				reach(filter, states, at + 1 + step.jt, state);
			if (either || !jumps(step, state.value))
				reach(filter, states, at + 1 + step.jf, state);
		} else if (loads && step.k == offsetof(struct seccomp_data, nr)) {
			reach(filter, states, at + 1, known(number));
		} else if (loads && step.k == offsetof(struct seccomp_data, arch)) {
			reach(filter, states, at + 1, known(architecture));
		} else {
			reach(filter, states, at + 1, unknown);
		}
	}
	return worst;
}

bool tk_filter_reads_address(const struct sock_fprog *filter)
{
	for (size_t at = 0; at < filter->len; at++)
		if (filter->filter[at].code == (BPF_LD | BPF_W | BPF_ABS) &&
		    filter->filter[at].k / 8 ==
			    offsetof(struct seccomp_data, instruction_pointer) / 8)
			return true;
	return false;
}
