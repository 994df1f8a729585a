// Walks the calling thread's stack.
#include "agent/stacks/stack.h"

#include "agent/session/modules.h"
#include "agent/signals/work_stack.h"
#include "agent/stacks/coroutines.h"
#include "agent/stacks/runtimes.h"
#include "agent/system/arguments.h"
#include "unwind/cpu.h"

enum {
	MOST_GUARD_PAGES = 64,
};

struct own_target {
	struct tk_unwind_target target;
	struct tk_agent_thread *thread;
	struct tk_walk *walk;
	const struct tk_regs *interrupted;
	uintptr_t first_page; // The lowest at or above the stack pointer that can be read, or 0.
	bool has_new_runtime; // The walk has come upon one, and is to be made again.
};

// Where a walk puts its frames.
struct frames {
	uint64_t *frame_keys;
	uint64_t *sps; // May be NULL.
	uint32_t capacity;
	uint32_t depth;
	bool overflowed;
};

static struct tk_rule_cache rule_cache;

TK_SIGSAFE static const struct tk_unwind_module *find_module(struct tk_unwind_target *target,
							     uint64_t address)
{
	struct own_target *own = (struct own_target *)target;
	// A guessed address may lie in a library that is being mapped or unmapped right now.
	bool guessed = own->walk->guessed || own->walk->next_guessed;
	if (guessed && tk_unloads_under_way)
		return NULL;
	struct tk_module *module = (struct tk_module *)tk_module_at(address);
	if (module && TK_UNLIKELY(!module->was_searched) && !guessed)
		own->has_new_runtime |= tk_runtimes_search(module);
	return module ? &module->unwind : NULL;
}

TK_INLINE bool offer(uint64_t address, uintptr_t start, uintptr_t end, struct tk_window *out)
{
	if (address < start || address >= end)
		return false;
	*out = (struct tk_window){.start = start, .end = end, .bytes = (const uint8_t *)start};
	return true;
}

// A function that overflows its stack moves the stack pointer into the guard pages before it
// faults, and the program may catch that fault. Only the kernel can tell where they end.
__attribute__((noinline)) static uintptr_t tk_find_readable_page(uintptr_t sp, uintptr_t end)
{
	uintptr_t page = sp & ~(uintptr_t)(TK_PAGE_BYTES - 1);
	for (int tries = 0; tries < MOST_GUARD_PAGES && page < end; tries++, page += TK_PAGE_BYTES)
		if (tk_word_is_readable(page))
			return page;
	return end;
}

// For a stack that ends at `end`, and whose lower bound is not known for sure.
TK_INLINE bool offer_used_part(struct own_target *own, uint64_t address, uintptr_t end,
			       struct tk_window *out)
{
	uintptr_t sp = own->interrupted->value[TK_REG_SP];
	if (!own->first_page)
		own->first_page = tk_find_readable_page(sp, end);
	return offer(address, TK_MAX(sp - TK_RED_ZONE_BYTES, own->first_page), end, out);
}

// The upper part of the thread's own stack is all mapped. On any other stack, a signal frame may
// lead back to it.
TK_INLINE bool offer_stack(struct own_target *own, uint64_t address, struct tk_window *out)
{
	const struct tk_agent_thread *thread = own->thread;
	uintptr_t sp = own->interrupted->value[TK_REG_SP], floor = sp - TK_RED_ZONE_BYTES;

	if (sp >= thread->stack_safe_low && sp < thread->stack_high)
		return offer(address, TK_MAX(floor, thread->stack_safe_low), thread->stack_high,
			     out);
	if (sp >= thread->stack_low && sp < thread->stack_high)
		return offer_used_part(own, address, thread->stack_high, out);

	uintptr_t other = (uintptr_t)thread->program_signal_stack.ss_sp;
	uintptr_t other_end = other + thread->program_signal_stack.ss_size;
	uintptr_t ours = (uintptr_t)tk_signal_stack_of(thread);
	struct tk_coroutine coroutine;
	if (sp < other || sp >= other_end)
		other_end = tk_coroutine_at(sp, &coroutine) ? coroutine.high : 0;
	return (other_end && offer_used_part(own, address, other_end, out)) ||
	       offer(address, ours, (uintptr_t)thread, out) ||
	       offer(address, thread->stack_safe_low, thread->stack_high, out);
}

// Only the page that the program itself has just read is sure to be mapped.
TK_SIGSAFE static bool offer_resumed_context(const struct tk_regs *regs, uint64_t address,
					     struct tk_window *out)
{
	const struct tk_unwind_module *module = tk_module_at(regs->pc);
	uintptr_t read = module ? tk_cpu_resumed_context(&module->text, regs) : 0;
	uintptr_t page = read & ~(uintptr_t)(TK_PAGE_BYTES - 1);
	return read && offer(address, page, page + TK_PAGE_BYTES, out);
}

TK_SIGSAFE static bool find_stack(struct tk_unwind_target *target, uint64_t address,
				  struct tk_window *out)
{
	struct own_target *own = (struct own_target *)target;
	return offer_stack(own, address, out) ||
	       offer_resumed_context(own->interrupted, address, out);
}

// Keeps the walk's current frame, unless it is the agent's. False if there is no room for it.
TK_INLINE bool keep(struct frames *frames, const struct tk_walk *walk, uint64_t agent_base)
{
	if ((walk->frame_key ^ agent_base) >> TK_FRAME_KEY_ADDRESS_BITS == 0)
		return true;
	frames->overflowed = frames->depth == frames->capacity;
	if (frames->overflowed)
		return false;
	if (frames->sps)
		frames->sps[frames->depth] = walk->sp;
	frames->frame_keys[frames->depth++] =
		walk->foreign ? walk->frame_key & ~TK_FRAME_KEY_IN_MODULE : walk->frame_key;
	return true;
}

TK_INLINE void walk_native(struct tk_walk *walk, struct frames *frames)
{
	uint64_t agent_base = tk_modules_own_base();
	while (tk_walk_next(walk) && keep(frames, walk, agent_base))
		if (!frames->sps && (walk->frame_key ^ agent_base) >> TK_FRAME_KEY_ADDRESS_BITS)
			frames->depth += tk_walk_run(walk, frames->frame_keys + frames->depth,
						     frames->capacity - frames->depth);
}

// See tk_mixed_walk_is_torn().
TK_SIGSAFE static void drop_managed_frames(struct frames *frames)
{
	uint32_t depth = 0, outermost = 0;
	for (uint32_t i = 0; i < frames->depth; i++)
		outermost = tk_frame_key_is_managed(frames->frame_keys[i]) ? i : outermost;
	for (uint32_t i = 0; i < frames->depth; i++) {
		if (i != outermost && tk_frame_key_is_managed(frames->frame_keys[i]))
			continue;
		if (frames->sps)
			frames->sps[depth] = frames->sps[i];
		frames->frame_keys[depth++] =
			i == outermost ? tk_managed_key(TK_NAME_TORN, 0, 0) : frames->frame_keys[i];
	}
	frames->depth = depth;
}

// It is not inlined, so that a process with no runtime needs none of its 8 KB of stack.
TK_SIGSAFE __attribute__((noinline)) static void walk_mixed(struct own_target *own,
							    struct frames *frames)
{
	struct tk_held_runtimes held;
	tk_runtimes_hold(&held);
	struct tk_thread_runtimes *state = &own->thread->runtimes;
	struct tk_runtime_thread thread = {own->interrupted, own->thread->tid};
	struct tk_mixed_walk mixed;
	tk_mixed_walk_start(&mixed, own->walk, &thread, held.each, &state->kept);
	uint64_t agent_base = tk_modules_own_base();
	while (tk_mixed_walk_next(&mixed) && keep(frames, own->walk, agent_base))
		continue;
	if (tk_mixed_walk_is_torn(&mixed))
		drop_managed_frames(frames);
	state->name = tk_mixed_walk_thread_name(&mixed) ?: state->name;
	tk_runtimes_release(&held);
}

TK_SIGSAFE uint32_t tk_stack_walk(struct tk_agent_thread *thread, const ucontext_t *context,
				  uint64_t *frame_keys, uint64_t *sps, uint32_t capacity,
				  bool *whole)
{
	struct tk_regs regs;
	tk_regs_from_context(context, &regs);
	regs.pc = tk_modules_original_pc(regs.pc);
	struct tk_walk walk;
	struct own_target own = {
		.target = {.find_module = find_module,
			   .find_stack = find_stack,
			   .cache = &rule_cache},
		.thread = thread,
		.walk = &walk,
		.interrupted = &regs,
	};
	struct frames frames;
	do {
		frames = (struct frames){frame_keys, sps, capacity};
		own.has_new_runtime = false;
		tk_walk_start(&walk, &own.target, &regs);
		if (tk_has_runtimes)
			walk_mixed(&own, &frames);
		else
			walk_native(&walk, &frames);
	} while (TK_UNLIKELY(own.has_new_runtime));
	*whole = walk.end == TK_WALK_OUTERMOST && !frames.overflowed;
	return frames.depth;
}

bool tk_stack_call_with_room(const struct tk_agent_thread *thread, void (*function)(void *),
			     void *argument)
{
	if (!tk_stack_has_room(thread))
		return tk_on_work_stack(function, argument);
	function(argument);
	return true;
}

uint64_t tk_frame_key_of(uintptr_t address)
{
	const struct tk_unwind_module *module = tk_module_at(address);
	return module ? address + module->key_offset : address;
}
