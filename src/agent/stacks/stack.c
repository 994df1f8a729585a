// Walks the calling thread's stack.
#include "agent/stacks/stack.h"

#include "agent/runtimes/perf_map.h"
#include "agent/session/modules.h"
#include "agent/stacks/coroutines.h"
#include "agent/system/cpu.h"
#include "hotspot/walk.h"
#include "unwind/cpu.h"

struct own_target {
	struct tk_unwind_target target;
	const struct tk_agent_thread *thread;
	const struct tk_walk *walk;
	const struct tk_regs *interrupted;
};

static struct tk_rule_cache rule_cache;
static struct tk_hotspot *_Atomic jvm;
static _Atomic uint32_t jvm_session;

TK_SIGSAFE static const struct tk_unwind_module *find_module(struct tk_unwind_target *target,
							     uint64_t address)
{
	const struct tk_walk *walk = ((struct own_target *)target)->walk;
	// A guessed address may lie in a library that is being unmapped right now.
	if ((walk->guessed || walk->next_guessed) && tk_unloads_under_way)
		return NULL;
	return tk_module_at(address);
}

TK_INLINE bool offer(uint64_t address, uintptr_t start, uintptr_t end, struct tk_window *out)
{
	if (address < start || address >= end)
		return false;
	*out = (struct tk_window){.start = start, .end = end, .bytes = (const uint8_t *)start};
	return true;
}

// On the thread's own stack, all is mapped from the stack pointer up. On any other, a signal frame
// may lead back to it.
TK_INLINE bool offer_stack(const struct own_target *own, uint64_t address, struct tk_window *out)
{
	const struct tk_agent_thread *thread = own->thread;
	uintptr_t sp = own->interrupted->value[TK_REG_SP], floor = sp - TK_RED_ZONE_BYTES;
	uintptr_t page = sp & ~(uintptr_t)(TK_PAGE_BYTES - 1);

	if (sp >= thread->stack_safe_low && sp < thread->stack_high)
		return offer(address, TK_MAX(floor, thread->stack_safe_low), thread->stack_high,
			     out);
	if (sp >= thread->stack_low && sp < thread->stack_high)
		return offer(address, TK_MAX(floor, page), thread->stack_high, out);

	uintptr_t other = (uintptr_t)thread->program_signal_stack.ss_sp;
	uintptr_t other_end = other + thread->program_signal_stack.ss_size;
	uintptr_t ours = (uintptr_t)tk_signal_stack_of(thread);
	struct tk_coroutine coroutine;
	if (sp < other || sp >= other_end)
		other_end = tk_coroutine_at(sp, &coroutine) ? coroutine.high : 0;
	return offer(address, TK_MAX(floor, page), other_end, out) ||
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
	const struct own_target *own = (struct own_target *)target;
	return offer_stack(own, address, out) ||
	       offer_resumed_context(own->interrupted, address, out);
}

TK_INLINE bool next_frame(struct tk_java_walk *java, struct tk_walk *walk)
{
	if (TK_LIKELY(!java))
		return tk_walk_next(walk);
	return tk_java_walk_next(java, walk) ||
	       (tk_java_walk_rescue(java, walk) && tk_java_walk_next(java, walk));
}

TK_SIGSAFE uint32_t tk_stack_walk(const struct tk_agent_thread *thread, const ucontext_t *context,
				  uint64_t *codes, uint64_t *sps, uint32_t capacity, bool *whole)
{
	struct tk_regs regs;
	tk_regs_from_context(context, &regs);
	regs.pc = tk_modules_original_pc(regs.pc);
	struct tk_walk walk;
	struct own_target own = {
		.target = {.find_module = find_module,
			   .find_stack = find_stack,
			   .cache = &rule_cache,
			   .runtime_code = tk_perf_map_code},
		.thread = thread,
		.walk = &walk,
		.interrupted = &regs,
	};
	tk_walk_start(&walk, &own.target, &regs);

	struct tk_hotspot *vm = jvm_session == tk_session.number ? jvm : NULL;
	struct tk_java_walk room, *java = vm && tk_vm_has_started(vm) ? &room : NULL;
	if (java)
		tk_java_walk_start(java, vm, thread->java_thread, &regs);

	uint64_t agent = tk_modules_own_base() >> TK_CODE_ADDRESS_BITS;
	uint32_t depth = 0;
	while (next_frame(java, &walk)) {
		if (walk.code >> TK_CODE_ADDRESS_BITS == agent)
			continue;
		if (depth == capacity) {
			*whole = false;
			return depth;
		}
		if (sps)
			sps[depth] = walk.sp;
		codes[depth++] = walk.foreign ? walk.code & ~TK_CODE_IN_MODULE : walk.code;
		if (!java && !sps)
			depth += tk_walk_run(&walk, codes + depth, capacity - depth);
	}
	*whole = walk.end == TK_WALK_OUTERMOST;
	return depth;
}

void tk_stack_walk_java(struct tk_hotspot *vm)
{
	jvm = vm;
	jvm_session = tk_session.number;
}

uint64_t tk_stack_code_of(uintptr_t address)
{
	const struct tk_unwind_module *module = tk_module_at(address);
	return module ? address + module->code_offset : address;
}
