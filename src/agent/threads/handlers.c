// Tells the timers' signals from the program's own, and takes a sample for each.
#include "agent/threads/handlers.h"

#include "agent/session/pool.h"
#include "agent/signals/actions.h"
#include "agent/signals/mask.h"
#include "agent/signals/tick.h"
#include "agent/signals/trap.h"
#include "agent/threads/attach.h"
#include "agent/threads/join.h"
#include "agent/threads/sampler.h"

TK_SIGSAFE static void on_trap(int number, siginfo_t *info, void *context)
{
	tk_check_alignment(context, false);
	if (TK_LIKELY(tk_trap_is_sample(info)))
		tk_sample_trap(context);
	else
		tk_signals_pass_on(number, info, context);
}

TK_INLINE bool is_wanted(void)
{
	return tk_recording() && !tk_session.shared->stopped && !tk_session.shared->withdrawn;
}

// Unless it came on the agent's stack, the tick only tells the time.
static void join_and_sample(struct tk_agent_thread *adopted, uint64_t expiries, ucontext_t *context)
{
	const struct tk_agent_thread *stack_owner = tk_thread_of_context(context);
	if (stack_owner && stack_owner == adopted)
		tk_sample_tick(context, expiries);
	else
		adopted->cpu_ns += expiries * tk_session.settings.tick_period_ns;
	// Any other thread has been given another stack by the Go runtime.
	if (adopted->is_adopted)
		tk_join_at_tick(adopted, context);
}

// What happens at most once for a thread may make system calls.
__attribute__((noinline)) static void tk_tick_unusual(uint32_t index, uint64_t expiries,
						      ucontext_t *context)
{
	struct tk_agent_thread *thread = tk_pool_at(index);
	if (thread && is_wanted())
		join_and_sample(thread, expiries, context);
	// The recorder has seen a tracer, which would be told of one more tick in every thread.
	else if (thread && tk_recording() && tk_session.shared->withdrawn == TK_OBSTACLE_TRACED)
		tk_threads_stop_timers();
	else if (thread)
		tk_tick_stop(thread);
}

// A handler can block SIGTRAP unseen, by changing the mask in its context.
TK_INLINE void keep_trap_unblocked(struct tk_agent_thread *thread, ucontext_t *context)
{
	uint64_t *mask = &context->uc_sigmask.__val[0];
	if (TK_UNLIKELY(*mask & TK_SIGNAL_BIT(SIGTRAP)) && !tk_session.shared->perf_off)
		*mask = tk_mask_adopt(thread, *mask);
}

TK_SIGSAFE static void on_tick(int number, siginfo_t *info, void *context)
{
	tk_check_alignment(context, false);
	uint64_t index = (uintptr_t)info->si_ptr - TK_TICK_COOKIE,
		 expiries = 1 + (uint64_t)info->si_overrun;
	struct tk_agent_thread *thread = tk_thread_of_context(context);
	if (!tk_tick_is_sample(info)) {
		tk_signals_pass_on(number, info, context);
	} else if (!thread || thread->index != index || thread->must_join || !is_wanted()) {
		tk_tick_unusual((uint32_t)index, expiries, context);
	} else {
		keep_trap_unblocked(thread, context);
		tk_sample_tick(context, expiries);
	}
}

void tk_handlers_install(bool has_perf_timer)
{
	tk_signals_take(TK_TICK_SIGNAL, on_tick);
	if (has_perf_timer)
		tk_signals_take(SIGTRAP, on_trap);
}
