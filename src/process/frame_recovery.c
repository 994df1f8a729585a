// The function's code usually tells the size of its frame, and so where the frame pointer is. If
// the size varies, the stack is scanned for the function's return address.
//
// The scan passes over memory that the function has not yet written, which still holds the frames
// of calls that have returned, and their chains often reach the outermost frame too. So it also
// asks whom each return address's call went to.
#include "process/frame_recovery.h"

#include "process/memory.h"
#include "unwind/fde.h"

enum {
	MAX_SCAN_BYTES = 4 << 20,
	MAX_CANDIDATES = 256,
	MAX_CHECKED_CALLS = 64,
	MAX_CHAIN = 1 << 20
};

struct search {
	struct tk_unwind_target *target;
	pid_t task;
	const struct tk_frame_regs *frame;
	uint64_t start; // Of the frame's function.
	uint64_t end;
	uint64_t start_code;
};

enum callee {
	NOT_A_CALL,
	CALLS_IT,
	CALLS_ANOTHER,
	CALLS_UNKNOWN
};

// What follows the frame, if a given frame pointer is right.
struct chain {
	enum tk_walk_end end;
	size_t length;
	bool recurs;         // The function is in it again.
	bool contradicted;   // It has a call to the function where it has another function's frame.
	bool has_other_home; // It has a call that may just as well be the one to the function.
};

static const struct tk_unwind_module *load(const struct search *search, uint64_t address,
					   uint64_t start, uint64_t end)
{
	const struct tk_unwind_module *module =
		search->target->find_module(search->target, address);
	if (module && search->target->load)
		search->target->load(search->target, module, start, end);
	return module;
}

static bool find_function(struct search *search)
{
	uint64_t address = search->frame->pc - search->frame->after_call;
	const struct tk_unwind_module *module = load(search, address, address, address);
	struct tk_fde fde;
	if (!module || !tk_fde_find(module, address, &fde))
		return false;
	search->start = fde.start;
	search->end = fde.end;
	search->start_code = fde.start + module->key_offset;
	return true;
}

static enum tk_frame_size measure(struct search *search, uint64_t *depth)
{
	*depth = 0;
	const struct tk_unwind_module *module =
		find_function(search) ? load(search, search->start, search->start, search->end)
				      : NULL;
	if (!module)
		return TK_FRAME_VARIES;
	return tk_cpu_measure_frame(&module->text, search->start, search->end, search->frame->pc,
				    depth);
}

static enum callee identify_callee(const struct search *search, uint64_t return_address)
{
	const struct tk_unwind_module *module =
		load(search, return_address - 1, return_address - 16, return_address);
	struct tk_call_target call;
	if (!module || !tk_cpu_follows_call(&module->text, return_address, &call))
		return NOT_A_CALL;
	if (call.callee) {
		module = load(search, call.callee, call.callee, call.callee + 32);
		if (!module)
			return CALLS_UNKNOWN;
		if (call.callee != search->start)
			call.pointer = tk_cpu_stub_pointer(&module->text, call.callee);
	}
	if (call.pointer && tk_remote_read(search->task, call.pointer, &call.callee, 8) != 8)
		return CALLS_UNKNOWN;
	if (!call.callee)
		return CALLS_UNKNOWN;
	return call.callee == search->start ? CALLS_IT : CALLS_ANOTHER;
}

static void start_walk(const struct search *search, uint64_t fp, struct tk_walk *walk)
{
	struct tk_frame_regs frame = *search->frame;
	frame.fp = fp;
	tk_walk_start_at(walk, search->target, &frame);
}

static bool is_whole(const struct search *search, uint64_t fp)
{
	struct tk_walk walk;
	start_walk(search, fp, &walk);
	for (size_t length = 0; length < MAX_CHAIN && tk_walk_next(&walk);)
		length++;
	return walk.end == TK_WALK_OUTERMOST;
}

static struct chain follow_chain(const struct search *search, uint64_t fp)
{
	struct chain chain = {0};
	uint64_t return_slots[MAX_CHECKED_CALLS];
	struct tk_walk walk;
	start_walk(search, fp, &walk);
	for (; chain.length < MAX_CHAIN && tk_walk_next(&walk); chain.length++) {
		chain.recurs |= chain.length &&
				walk.frame_key - search->start_code < search->end - search->start;
		if (chain.length < MAX_CHECKED_CALLS)
			return_slots[chain.length] = walk.cfa - 8;
	}
	chain.end = walk.end;
	chain.has_other_home = chain.length > MAX_CHECKED_CALLS;

	// The first call is the candidate's own, and the last is into the C library's start-up
	// code.
	struct tk_stack_reader stack = {.target = search->target};
	for (size_t i = 1; i + 2 < chain.length && i < MAX_CHECKED_CALLS; i++) {
		uint64_t address;
		enum callee callee = tk_stack_read(&stack, return_slots[i], &address)
					     ? identify_callee(search, address)
					     : NOT_A_CALL;
		chain.contradicted |= callee == CALLS_IT && !chain.recurs;
		chain.has_other_home |= callee != CALLS_ANOTHER;
	}
	return chain;
}

static uint64_t scan(const struct search *search, uint64_t lowest)
{
	bool may_have_passed = false; // As it would if the function was reached by a tail call.
	unsigned candidates = 0;
	for (uint64_t fp = lowest; fp - lowest < MAX_SCAN_BYTES; fp += 8) {
		struct tk_stack_reader stack = {.target = search->target};
		uint64_t address;
		if (!tk_stack_read(&stack, fp + 8, &address))
			return 0;
		enum callee callee = identify_callee(search, address);
		if (callee == NOT_A_CALL)
			continue;
		if (++candidates > MAX_CANDIDATES)
			return 0;

		struct chain chain = follow_chain(search, fp);
		bool whole = chain.end == TK_WALK_OUTERMOST;
		if (chain.contradicted || (!whole && chain.end != TK_WALK_NO_RULE))
			continue;
		if (callee == CALLS_ANOTHER || !whole) {
			may_have_passed |= !chain.recurs;
			continue;
		}
		if (chain.recurs)
			return 0;
		return callee == CALLS_IT || !(may_have_passed || chain.has_other_home) ? fp : 0;
	}
	return 0;
}

uint64_t tk_recover_frame_pointer(struct tk_unwind_target *target, pid_t task,
				  const struct tk_frame_regs *frame, uint64_t frame_key,
				  struct tk_map *sizes)
{
	struct search search = {.target = target, .task = task, .frame = frame};
	uint64_t key = tk_rule_key(frame_key, frame->after_call);
	uint32_t known = tk_map_get(sizes, key); // The depth, with the kind in its two low bits.
	if (known == UINT32_MAX) {
		uint64_t measured;
		enum tk_frame_size kind = measure(&search, &measured);
		known = measured % 8 || measured >> 31 ? TK_FRAME_VARIES
						       : (uint32_t)measured | kind;
		*tk_map_slot(sizes, key) = known;
	}
	enum tk_frame_size size = known & 3;
	uint64_t fp = frame->sp + (known & ~3U);
	if (size == TK_FRAME_FIXED || (size == TK_FRAME_LIKELY && is_whole(&search, fp)))
		return fp;
	return find_function(&search) ? scan(&search, size == TK_FRAME_VARIES ? fp : frame->sp) : 0;
}
