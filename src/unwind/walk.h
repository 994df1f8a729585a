// Walks a stack, innermost frame first, in this process or in another.
//
// Everything here may run in a signal handler. It reads nothing but what the target hands it, and
// needs under 3 KB of stack beside the walk itself.
//
//	struct tk_walk walk;
//	tk_walk_start(&walk, target, &regs);
//	while (tk_walk_next(&walk))
//		keep(walk.frame_key);
//	bool whole = walk.end == TK_WALK_OUTERMOST;
#pragma once

#include "unwind/cpu.h"
#include "unwind/rule_cache.h"

// The registers that most steps need.
struct tk_frame_regs {
	uint64_t pc;
	bool after_call; // Here it keeps compilers from storing `pc` and `sp` as one slow vector.
	uint64_t sp;
	uint64_t fp; // 0 if unknown.
};

struct tk_walk {
	// The current frame. A return address counts less one, so that it lies within its call.
	uint64_t frame_key; // The address itself, outside any module.
	uint64_t sp;
	// Its caller's stack pointer, or UINT64_MAX if none was found. A caller that turns out not
	// to be code is left out, so a broken walk may end without that.
	uint64_t cfa;
	enum tk_walk_end end;
	bool guessed; // Some step so far followed a frame pointer, for want of a rule.
	bool foreign; // The frame is in no module. Whoever knows it better may use tk_walk_resume.
	struct tk_frame_regs here; // Set only for a frame that is foreign, or has no caller.

	// The rest is the walk's own.
	struct tk_frame_regs next;
	bool next_guessed;
	// The return addresses that the inline step may take, and their `key_offset`.
	uint64_t quick_start;
	uint64_t quick_size;
	uint64_t quick_offset;
	struct tk_rule_cache *cache;
	const struct tk_unwind_module *module;
	struct tk_stack_reader stack;
	unsigned stack_switches; // Steps that did not simply go up the stack.
	// Cached rules track only `next`. A rule that needs more has the walk redone from the last
	// frame whose registers were all kept.
	uint64_t steps_from_anchor;
	struct tk_regs anchor;
};

void tk_walk_start(struct tk_walk *walk, struct tk_unwind_target *target,
		   const struct tk_regs *regs);
void tk_walk_start_at(struct tk_walk *walk, struct tk_unwind_target *target,
		      const struct tk_frame_regs *frame);

// Goes on, even after the end, from a caller that was found by other means. `pc` is its return
// address, and `fp` may be 0.
void tk_walk_resume(struct tk_walk *walk, uint64_t pc, uint64_t sp, uint64_t fp);

// The part of tk_walk_next that is not inline.
bool tk_walk_next_slowly(struct tk_walk *walk);

// Moves to the frame at `frame_key`, if its rule leads up the stack within the current window,
// which must hold the stack pointer.
TK_INLINE bool tk_walk_follow_rule(struct tk_walk *walk, uint64_t frame_key, uint64_t rule)
{
	uint64_t sp = walk->next.sp;
	uint64_t fp = walk->next.fp;
	uint64_t cfa = tk_rule_cfa_offset(rule);
	if (tk_rule_kind(rule) == TK_RULE_FROM_SP)
		cfa += sp;
	else if (tk_rule_kind(rule) == TK_RULE_FROM_FP)
		cfa += fp;
	else
		return false;

	const struct tk_window *stack = &walk->stack.window;
	uint64_t size = cfa - sp;
	uint64_t pc_depth = 8 * tk_rule_pc_slot(rule);
	uint64_t fp_depth = 8 * tk_rule_fp_slot(rule);
	if (TK_UNLIKELY(size > stack->end - sp || pc_depth > size || fp_depth > size))
		return false;
	const uint8_t *top = stack->bytes + (cfa - stack->start);
	uint64_t pc;
	__builtin_memcpy(&pc, top - pc_depth, sizeof pc);
	if (fp_depth)
		__builtin_memcpy(&fp, top - fp_depth, sizeof fp);

	walk->frame_key = frame_key;
	walk->sp = sp;
	walk->cfa = cfa;
	walk->next.pc = tk_strip_signature(pc);
	walk->next.sp = cfa;
	walk->next.fp = fp;
	walk->steps_from_anchor++;
	return true;
}

TK_INLINE bool tk_walk_next_quickly(struct tk_walk *walk)
{
	if (TK_UNLIKELY(walk->next.pc - walk->quick_start >= walk->quick_size))
		return false;
	uint64_t frame_key = walk->next.pc + walk->quick_offset;
	return tk_walk_follow_rule(walk, frame_key,
				   tk_rule_cache_get(walk->cache, tk_rule_key(frame_key, true)));
}

TK_INLINE bool tk_walk_next(struct tk_walk *walk)
{
	return TK_LIKELY(tk_walk_next_quickly(walk)) || tk_walk_next_slowly(walk);
}

// Goes on for as long as cached rules lead through the current frame's module, and keeps the frame
// keys of up to `room` frames. Returns their number.
uint32_t tk_walk_run(struct tk_walk *walk, uint64_t *frame_keys, uint32_t room);
