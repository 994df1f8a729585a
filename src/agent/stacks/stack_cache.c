// Keeps and compares the return addresses of a few stacks.
#include "agent/stacks/stack_cache.h"

#include "agent/session/modules.h"
#include "agent/stacks/labels.h"
#include "agent/stacks/stack.h"
#include "wire/annotations.h"

enum {
	MISSES_FOR_EACH_ADDED = 8,
};

TK_INLINE uint64_t word_at(uintptr_t address)
{
	return *(const uint64_t *)address;
}

TK_INLINE const void *callee_of(const struct tk_call_origin *origin)
{
	return origin->function ? origin->function : origin->site;
}

TK_INLINE uint16_t flags_of(uint32_t index)
{
	return (uint16_t)((index + 1) << TK_CACHED_STACK_SHIFT);
}

TK_INTERCEPT uint16_t tk_stack_cache_find(const struct tk_agent_thread *thread,
					  const struct tk_call_origin *origin)
{
	const struct tk_stack_cache *cache = &thread->stack_cache;
	uintptr_t sp = origin->registers.sp;
	for (uint32_t index = 0; index < TK_CACHED_STACKS; index++) {
		const struct tk_cached_stack *stack = &cache->stacks[index];
		if (cache->sps[index] != sp || stack->callee != callee_of(origin) ||
		    stack->pc != origin->registers.pc || stack->unloads != tk_modules_unloaded)
			continue;
		uint32_t same = 0;
		while (same < stack->depth &&
		       word_at(sp + stack->returns[same].offset) == stack->returns[same].address)
			same++;
		if (same == stack->depth)
			return tk_has_labels(thread) ? 0 : flags_of(index);
	}
	return 0;
}

bool tk_stack_cache_wants(struct tk_agent_thread *thread, const struct tk_call_origin *origin,
			  const uint64_t *frame_keys, uint32_t depth, bool whole)
{
	if (!whole || !callee_of(origin) || depth > TK_MOST_CACHED_FRAMES ||
	    ++thread->stack_cache.misses % MISSES_FOR_EACH_ADDED)
		return false;
	// Labels, interpreted functions and generated code can change under the same addresses.
	for (uint32_t i = 0; i < depth; i++)
		if (tk_frame_key_is_label(frame_keys[i]) ||
		    tk_frame_key_is_managed(frame_keys[i]) ||
		    !(frame_keys[i] & TK_FRAME_KEY_IN_MODULE))
			return false;
	return true;
}

uint16_t tk_stack_cache_add(struct tk_agent_thread *thread, const struct tk_call_origin *origin)
{
	// Any other stack may be freed, and a smaller one put in its place.
	uintptr_t sp = origin->registers.sp;
	if (sp < thread->stack_low || sp >= thread->stack_high)
		return 0;
	ucontext_t context;
	tk_context_of_frame(&origin->registers, &context);
	uint64_t frame_keys[TK_MOST_CACHED_FRAMES], sps[TK_MOST_CACHED_FRAMES];
	bool whole;
	uint32_t depth =
		tk_stack_walk(thread, &context, frame_keys, sps, TK_MOST_CACHED_FRAMES, &whole);
	// An interceptor's innermost frame is the system call instruction, which its site
	// identifies.
	uint32_t first = !origin->function;
	// A call instruction leaves the return address just below its caller's stack pointer. That
	// is not so for a frame that a signal has interrupted, nor on processors with a link
	// register.
	for (uint32_t i = first; whole && i < depth; i++)
		whole = sps[i] - 8 >= sp && sps[i] <= thread->stack_high &&
			sps[i] - sp <= UINT32_MAX &&
			tk_frame_key_of(word_at(sps[i] - 8) - 1) == frame_keys[i];
	if (!whole || depth <= first)
		return 0;

	struct tk_stack_cache *cache = &thread->stack_cache;
	uint32_t index = cache->added++ % TK_CACHED_STACKS;
	struct tk_cached_stack *stack = &cache->stacks[index];
	cache->sps[index] = sp;
	stack->callee = callee_of(origin);
	stack->pc = origin->registers.pc;
	stack->unloads = tk_modules_unloaded;
	stack->depth = depth - first;
	for (uint32_t i = first; i < depth; i++) {
		stack->returns[i - first].offset = (uint32_t)(sps[i] - 8 - sp);
		stack->returns[i - first].address = word_at(sps[i] - 8);
	}
	return flags_of(index);
}
