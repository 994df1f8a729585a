// A stand-in notes its handler's mask, and moves it to the program's alternate stack if it wants
// that.
#include "agent/signals/stand_ins.h"

#include "agent/signals/alternate_stack.h"
#include "agent/signals/mask.h"

// clang-format off
#define EIGHT(X, a) X(a##0) X(a##1) X(a##2) X(a##3) X(a##4) X(a##5) X(a##6) X(a##7)
#define SIXTY_FOUR(X, a) \
	EIGHT(X, a##0) EIGHT(X, a##1) EIGHT(X, a##2) EIGHT(X, a##3) \
	EIGHT(X, a##4) EIGHT(X, a##5) EIGHT(X, a##6) EIGHT(X, a##7)
// Their numbers, in octal.
#define FOR_EACH_STAND_IN(X) SIXTY_FOUR(X, 00) SIXTY_FOUR(X, 01)
// clang-format on

enum {
	STAND_INS = 128,
};

static struct tk_kernel_action actions[STAND_INS];
static _Atomic bool is_filled_in[STAND_INS];
static _Atomic uint32_t taken;

uint64_t tk_stand_in_note_mask(const struct tk_kernel_action *action, int number,
			       const ucontext_t *context)
{
	uint64_t own = action->flags & SA_NODEFER ? 0 : TK_SIGNAL_BIT(number);
	uint64_t before = context->uc_sigmask.__val[0],
		 added = (action->mask & ~tk_agent_signals) | own;
	tk_mask_enter_handler(tk_thread_of_context(context), before,
			      action->mask & tk_agent_signals & ~own, added);
	return before | added;
}

// This and the stand-ins end in jumps, so that the program's handler finds the stack that it would
// have had. A test checks that by the length of its backtrace.
__attribute__((noinline)) static void enter(int number, siginfo_t *info, void *context,
					    const struct tk_kernel_action *action)
{
	uint64_t mask = tk_stand_in_note_mask(action, number, context);
	if (action->flags & SA_ONSTACK) {
		tk_check_alignment(context, false);
		tk_signal_stack_run(number, info, context, action->handler, action->flags, mask);
	} else {
		action->handler(number, info, context);
	}
}

#define DEFINE(index)                                                            \
	static void stand_in_##index(int number, siginfo_t *info, void *context) \
	{                                                                        \
		enter(number, info, context, &actions[index]);                   \
	}
FOR_EACH_STAND_IN(DEFINE)

#define LIST(index) stand_in_##index,
static tk_signal_handler *const stand_ins[STAND_INS] = {FOR_EACH_STAND_IN(LIST)};

TK_INTERCEPT tk_signal_handler *tk_stand_in_for(const struct tk_kernel_action *action)
{
	for (uint32_t i = 0; i < taken && i < STAND_INS; i++)
		if (is_filled_in[i] && actions[i].handler == action->handler &&
		    actions[i].flags == action->flags && actions[i].restorer == action->restorer &&
		    actions[i].mask == action->mask)
			return stand_ins[i];
	uint32_t index = taken < STAND_INS ? taken++ : STAND_INS;
	if (index >= STAND_INS)
		return NULL;
	actions[index] = *action;
	is_filled_in[index] = true;
	return stand_ins[index];
}

TK_INTERCEPT const struct tk_kernel_action *tk_stand_in_action(tk_signal_handler *handler)
{
	for (uint32_t i = 0; i < taken && i < STAND_INS; i++)
		if (stand_ins[i] == handler)
			return &actions[i];
	return NULL;
}
