// Takes a sample, and writes it to the thread's ring as the frames that differ from the last.
#include "agent/threads/sampler.h"

#include <string.h>

#include "agent/session/modules.h"
#include "agent/session/thread.h"
#include "agent/signals/actions.h"
#include "agent/stacks/labels.h"
#include "agent/stacks/runtimes.h"
#include "agent/system/clock.h"
#include "wire/annotations.h"

TK_INLINE struct tk_sample_record *reserve(struct tk_agent_thread *thread, uint16_t flags,
					   uint64_t now_ns, uint32_t count)
{
	struct tk_sample_record *record =
		tk_ring_write(&thread->samples, TK_RECORD_SAMPLE,
			      (uint32_t)(sizeof *record + count * sizeof *record->frame_keys));
	if (!record)
		return NULL;
	record->record.flags = flags;
	record->time_ns = now_ns;
	record->cpu_ns = thread->cpu_ns;
	record->periods = 1;
	record->kept = 0;
	record->count = (uint16_t)count;
	return record;
}

// Sends the name that a runtime has for the thread, when that has changed.
TK_SIGSAFE static void send_name(struct tk_agent_thread *thread)
{
	uint64_t latest = (uint64_t)tk_session.number << 32 | thread->runtimes.name;
	if (latest == thread->runtimes.name_sent)
		return;
	struct tk_name name;
	const char *text = tk_names_read(tk_runtimes_name_table(), thread->runtimes.name, &name);
	struct tk_thread_name_record *record =
		text ? tk_ring_write(&thread->samples, TK_RECORD_THREAD_NAME,
				     (uint32_t)(sizeof *record + name.name_size + 8) & ~7U)
		     : NULL;
	if (!record)
		return;
	record->tid = thread->tid;
	memcpy(record->name, text, name.name_size);
	record->name[name.name_size] = 0;
	tk_ring_publish(&thread->slot->samples, &record->record);
	thread->runtimes.name_sent = latest;
}

TK_SIGSAFE static void take_sample(struct tk_agent_thread *thread, const ucontext_t *context,
				   uint16_t flags, uint64_t now_ns, uint32_t periods_or_site)
{
	// The thread that starts a late recording has yet to learn where its own stack is.
	if (TK_UNLIKELY(tk_session.is_adopting) && thread->stack_low >= thread->stack_high)
		return;
	bool whole;
	uint32_t depth;
	tk_allow_all_keys();
	const uint64_t *stack = tk_labels_walk(thread, context, &depth, &whole);
	// A thread's first instructions are the agent's alone.
	if (!stack || !depth)
		return;

	if (thread->runtimes.name)
		send_name(thread);

	struct tk_walk_room *room = thread->labels.for_samples;
	const uint64_t *last = tk_room_stack(room, true);
	uint32_t kept = 0, shortest = TK_MIN(depth, thread->depth);
	while (kept < shortest && stack[depth - 1 - kept] == last[thread->depth - 1 - kept])
		kept++;

	// A record that finds no room leaves the last stack as it was, which is what the recorder
	// has.
	uint32_t count = depth - kept;
	struct tk_sample_record *record =
		reserve(thread, flags | (whole ? 0 : TK_SAMPLE_TRUNCATED), now_ns, count);
	if (record) {
		record->kept = (uint16_t)kept;
		for (uint32_t i = 0; i < count; i++)
			record->frame_keys[i] = stack[count - 1 - i];
		record->periods = periods_or_site;
		tk_ring_publish(&thread->slot->samples, &record->record);
		room->last_is_second = !room->last_is_second;
		thread->depth = depth;
	}
}

TK_INLINE void begin_backoff(struct tk_backoff *backoff, uint64_t walk_start_ns)
{
	uint64_t now_ns = tk_now_ns();
	tk_backoff_after_walk(backoff, now_ns - TK_MIN(walk_start_ns, now_ns), now_ns);
}

TK_INLINE struct tk_agent_thread *armed_thread(const ucontext_t *context)
{
	struct tk_agent_thread *thread = tk_thread_of_context(context);
	return thread && thread->armed && tk_recording() ? thread : NULL;
}

TK_SIGSAFE void tk_sample_trap(const ucontext_t *context)
{
	struct tk_agent_thread *thread = armed_thread(context);
	if (!thread)
		return;
	if (tk_session.shared->perf_off || tk_session.shared->withdrawn || thread->lacks_perf)
		return;
	uint64_t now_ns = tk_now_ns();
	if (now_ns < thread->trap_backoff.until_ns) {
		thread->skipped++;
		return;
	}
	take_sample(thread, context, 0, now_ns, 1 + thread->skipped);
	thread->skipped = 0;
	begin_backoff(&thread->trap_backoff, now_ns);
}

// The flag for what the interrupted thread was in the kernel for, or 0.
TK_INLINE uint16_t kernel_entry(const ucontext_t *context)
{
	if (tk_context_left_syscall(context, tk_module_at))
		return TK_SAMPLE_SYSCALL;
	return tk_context_left_fault(context, tk_module_at) ? TK_SAMPLE_FAULT : 0;
}

TK_SIGSAFE void tk_sample_tick(const ucontext_t *context, uint64_t expiries)
{
	struct tk_agent_thread *thread = armed_thread(context);
	if (!thread)
		return;
	thread->cpu_ns += expiries * tk_session.settings.tick_period_ns;
	tk_allow_all_keys();
	context = tk_signals_interrupted(context);
	uint64_t now_ns = tk_now_ns();
	bool alone = tk_session.shared->perf_off || thread->lacks_perf;
	uint16_t entry = kernel_entry(context);
	if ((alone || entry) && now_ns >= thread->tick_backoff.until_ns) {
		take_sample(thread, context,
			    TK_SAMPLE_TICK | entry | (alone ? 0 : TK_SAMPLE_KERNEL), now_ns,
			    tk_kernel_site(tk_context_pc(context), tk_context_sp(context)));
		begin_backoff(&thread->tick_backoff, now_ns);
	} else if (!alone) {
		struct tk_sample_record *record =
			reserve(thread, TK_SAMPLE_TICK | TK_SAMPLE_NO_STACK, now_ns, 0);
		if (record)
			tk_ring_publish(&thread->slot->samples, &record->record);
	}
}
