// Chooses how to unwind each frame, and checks the result. It tries, in order: a cached rule, known
// instruction sequences such as a signal trampoline's, the unwind table, following the instructions
// to their return, and the frame pointer.
#include "unwind/walk.h"

#include "unwind/cfi.h"

// A step normally goes up the stack. Only one that does not, as from a signal stack, can lead back
// to an earlier frame, so with a limit on those every walk ends.
enum {
	MAX_STACK_SWITCHES = 64
};

// A step from one frame to its caller, with every register that is known.
struct step {
	const struct tk_regs *callee;
	struct tk_regs caller;
	uint64_t pc_slot;
	uint64_t frame_key;
	uint64_t rule; // To cache, unless 0.
	bool foreign;
	bool guessed;
	bool bogus; // The callee's pc is no return address, so it is no frame.
};

TK_SIGSAFE static const struct tk_unwind_module *enter_module(struct tk_walk *walk,
							      uint64_t address)
{
	const struct tk_unwind_module *module = walk->module;
	if (!module || address < module->start || address >= module->end)
		walk->module = walk->stack.target->find_module(walk->stack.target, address);
	return walk->module;
}

// Enters a module in order to read its tables, and its code around `address`.
TK_SIGSAFE static const struct tk_unwind_module *open_module(struct tk_walk *walk, uint64_t address)
{
	enum {
		REACH = 8192
	};
	struct tk_unwind_target *target = walk->stack.target;
	const struct tk_unwind_module *module = enter_module(walk, address);
	if (module && target->load)
		target->load(target, module, address - TK_MIN(address, (uint64_t)REACH),
			     address + REACH);
	return module;
}

// A column's slot in a rule, or 0 if it has none.
TK_INLINE uint64_t rule_slot(const struct tk_row *row, unsigned column)
{
	int64_t depth = -(int64_t)row->operand[column];
	bool fits = depth > 0 && depth % 8 == 0 && depth / 8 <= TK_RULE_MAX_SLOT;
	return row->kind[column] == TK_COLUMN_AT_OFFSET && fits ? (uint64_t)depth / 8 : 0;
}

// The row as a rule, or 0 if it does not fit in one.
TK_SIGSAFE static uint64_t compress(const struct tk_row *row)
{
	if (row->kind[TK_REG_RETURN] == TK_COLUMN_UNDEFINED)
		return tk_rule(TK_RULE_OUTERMOST, 0, 0, 0);
	uint64_t pc_slot = rule_slot(row, TK_REG_RETURN);
	uint64_t fp_slot = rule_slot(row, TK_REG_FP);
	bool from_sp = row->cfa_register == TK_REG_SP;
	if (row->signal || (!from_sp && row->cfa_register != TK_REG_FP) ||
	    (uint64_t)row->cfa_operand > UINT32_MAX || row->kind[TK_REG_SP] != TK_COLUMN_SAME ||
	    !pc_slot || (!fp_slot && row->kind[TK_REG_FP] != TK_COLUMN_SAME))
		return 0;
	return tk_rule(from_sp ? TK_RULE_FROM_SP : TK_RULE_FROM_FP, (uint32_t)row->cfa_operand,
		       pc_slot, fp_slot);
}

TK_SIGSAFE static enum tk_walk_end follow(struct tk_walk *walk, struct step *step,
					  const struct tk_row *row)
{
	const struct tk_window *frames = walk->module ? &walk->module->frames : NULL;
	return tk_row_follow(row, frames, &walk->stack, step->callee, &step->caller,
			     &step->pc_slot);
}

TK_INLINE bool climbs(const struct step *step)
{
	return step->pc_slot >= step->callee->value[TK_REG_SP] &&
	       step->pc_slot < step->caller.value[TK_REG_SP];
}

TK_SIGSAFE static bool may_be_generated_code(struct tk_walk *walk, uint64_t address)
{
	struct tk_unwind_target *target = walk->stack.target;
	if (target->is_generated_code)
		return target->is_generated_code(target, address);
	return address >= 0x10000 && address < UINT64_C(1) << TK_ADDRESS_BITS &&
	       !tk_window_holds(&walk->stack.window, address, 1);
}

enum verdict {
	NOT_A_RETURN,
	RETURN_TO_FOREIGN,
	RETURN_TO_MODULE
};

// Judges a return address that no table vouches for. `call` is the call before it.
TK_SIGSAFE static enum verdict judge_caller(struct tk_walk *walk, const struct step *step,
					    struct tk_call_target *call)
{
	*call = (struct tk_call_target){0};
	uint64_t pc = step->caller.pc;
	bool in_register = !step->pc_slot && !step->callee->after_call;
	if (!climbs(step) && !in_register)
		return NOT_A_RETURN;
	const struct tk_unwind_module *module = open_module(walk, pc - 1);
	if (!module)
		return may_be_generated_code(walk, pc) ? RETURN_TO_FOREIGN : NOT_A_RETURN;

	struct tk_row row;
	bool believed = !module->text.bytes || tk_cpu_follows_call(&module->text, pc, call) ||
			tk_cpu_known_row(&module->text, 0, &step->caller, &row);
	return believed ? RETURN_TO_MODULE : NOT_A_RETURN;
}

// Whether a function keeps a frame of its own by a table. Such a one cannot be the tableless frame
// that is being left, so a frame pointer that leads to its caller has skipped frames.
TK_SIGSAFE static bool has_tabled_frame(const struct tk_unwind_module *module, uint64_t function)
{
	struct tk_fde fde;
	struct tk_row row;
	return tk_fde_find(module, function, &fde) &&
	       (!TK_FRAME_RECORD_IS_ON_TOP || tk_cfi_find_frame_setup(&fde, &row));
}

// Where frames may keep their locals above the frame record, the caller's stack pointer is known
// only from its own frame pointer and table.
TK_SIGSAFE __attribute__((noinline)) static bool
find_callers_sp(const struct tk_unwind_module *module, struct tk_regs *caller)
{
	struct tk_fde fde;
	struct tk_row row;
	if (!tk_fde_find(module, caller->pc - 1, &fde) ||
	    !tk_cfi_find_row(&fde, caller->pc - 1, &row) || row.cfa_register != TK_REG_SP ||
	    row.kind[TK_REG_RETURN] == TK_COLUMN_UNDEFINED)
		return true;
	uint64_t least = caller->value[TK_REG_SP];
	caller->value[TK_REG_SP] =
		caller->value[TK_REG_FP] - (uint64_t)(row.operand[TK_REG_FP] + row.cfa_operand);
	return row.kind[TK_REG_FP] == TK_COLUMN_AT_OFFSET && caller->value[TK_REG_SP] >= least;
}

TK_SIGSAFE static enum tk_walk_end follow_frame_pointer(struct tk_walk *walk, struct step *step)
{
	struct tk_row row;
	tk_cpu_frame_pointer_row(&row);
	enum tk_walk_end end = follow(walk, step, &row);
	if (end)
		return end == TK_WALK_NO_REGISTER ? end : TK_WALK_NO_RULE;

	uint64_t fp = step->callee->value[TK_REG_FP];
	struct tk_call_target call;
	enum verdict verdict = judge_caller(walk, step, &call);
	if (verdict == NOT_A_RETURN || fp % 8 || fp < step->callee->value[TK_REG_SP] ||
	    !tk_regs_has(&step->caller, TK_REG_FP) ||
	    (verdict == RETURN_TO_FOREIGN && step->caller.value[TK_REG_FP] <= fp) ||
	    (call.callee && has_tabled_frame(walk->module, call.callee)))
		return TK_WALK_NO_RULE;
	if (!TK_FRAME_RECORD_IS_ON_TOP && verdict == RETURN_TO_MODULE &&
	    !find_callers_sp(walk->module, &step->caller))
		return TK_WALK_NO_RULE;
	step->guessed = true;
	step->caller.known &= 1U << TK_REG_SP | 1U << TK_REG_FP;
	return TK_WALK_UNFINISHED;
}

TK_SIGSAFE static bool follow_runtime(struct tk_walk *walk, struct step *step)
{
	struct tk_row row;
	return walk->stack.target->runtime_code &&
	       tk_cpu_runtime_row(&walk->stack, step->callee, step->foreign, &row) &&
	       !follow(walk, step, &row);
}

TK_SIGSAFE static enum tk_walk_end follow_code(struct tk_walk *walk, struct step *step)
{
	struct tk_row row;
	enum tk_inference inference = tk_cpu_infer_row(&walk->module->text, step->callee, &row);
	if (inference == TK_INFERRED_NOTHING) {
		step->rule = walk->module->text.bytes ? tk_rule(TK_RULE_NO_TABLE, 0, 0, 0) : 0;
		return follow_frame_pointer(walk, step);
	}
	// A jump that is not a tail call leaves a dead value on top, perhaps an old return address.
	bool sure = inference == TK_INFERRED_RETURN;
	if (!sure && follow_frame_pointer(walk, step) == TK_WALK_UNFINISHED)
		return TK_WALK_UNFINISHED;

	struct tk_call_target call;
	if (follow(walk, step, &row) ||
	    judge_caller(walk, step, &call) < (sure ? RETURN_TO_FOREIGN : RETURN_TO_MODULE))
		return follow_frame_pointer(walk, step);
	step->guessed = !sure;
	step->rule = sure ? compress(&row) : 0;
	return TK_WALK_UNFINISHED;
}

// What a thread's start calls never returns, so with no table nothing tells the size of its frame.
// It is small, though, and the first return address above it is in a known instruction sequence.
TK_SIGSAFE static bool follow_to_start(struct tk_walk *walk, struct step *step)
{
	enum {
		MOST_FRAME_BYTES = 64
	};
	for (int64_t size = 8; step->callee->after_call && size <= MOST_FRAME_BYTES; size += 8) {
		struct tk_row row = {.cfa_register = TK_REG_SP, .cfa_operand = size}, known;
		tk_row_set(&row, TK_REG_RETURN, TK_COLUMN_AT_OFFSET, -8);
		struct tk_call_target call;
		if (follow(walk, step, &row))
			return false;
		if (judge_caller(walk, step, &call) != RETURN_TO_MODULE)
			continue;
		bool starts = tk_cpu_known_row(&walk->module->text, 0, &step->caller, &known) &&
			      known.kind[TK_REG_RETURN] == TK_COLUMN_UNDEFINED;
		step->rule = starts ? compress(&row) : step->rule;
		return starts;
	}
	return false;
}

TK_SIGSAFE static enum tk_walk_end leave_foreign_frame(struct tk_walk *walk, struct step *step)
{
	step->foreign = true;
	bool returned_to = step->callee->after_call;
	if (returned_to && !may_be_generated_code(walk, step->frame_key)) {
		step->bogus = true;
		return TK_WALK_BAD_RULE;
	}
	if (follow_runtime(walk, step))
		return TK_WALK_UNFINISHED;
	enum tk_walk_end end = follow_frame_pointer(walk, step);
	step->bogus = end && returned_to && !walk->stack.target->is_generated_code;
	return end;
}

// Whether a return address plainly follows no call, as one that a wrong table leads to.
TK_SIGSAFE static bool follows_no_call(const struct tk_window *text, uint64_t pc, bool in_table)
{
	struct tk_call_target call;
	if (!tk_window_holds(text, pc - 1, 1))
		return text->bytes && !in_table;
	return !tk_cpu_follows_call(text, pc, &call);
}

enum row_source {
	ROW_MISSING,
	ROW_BROKEN,
	ROW_KNOWN,
	ROW_FROM_TABLE
};

TK_SIGSAFE __attribute__((noinline)) static enum row_source
find_row(const struct tk_unwind_module *module, const struct tk_regs *regs, struct tk_row *out)
{
	uint64_t address = regs->pc - regs->after_call;
	struct tk_fde fde;
	bool found = tk_fde_find(module, address, &fde);
	if (tk_cpu_known_row(&module->text, found ? fde.start : 0, regs, out))
		return ROW_KNOWN;
	if (!found)
		return module->find_row && module->find_row(module, address, out) ? ROW_FROM_TABLE
										  : ROW_MISSING;
	if (!tk_cfi_find_row(&fde, address, out))
		return ROW_BROKEN;
	tk_cpu_mend_row(out);
	return ROW_FROM_TABLE;
}

TK_SIGSAFE static enum tk_walk_end take_step(struct tk_walk *walk, struct step *step,
					     const struct tk_regs *regs)
{
	step->callee = regs;
	step->frame_key = regs->pc - regs->after_call;
	step->rule = 0;
	step->foreign = step->guessed = step->bogus = false;
	const struct tk_unwind_module *module = open_module(walk, step->frame_key);
	if (!module)
		return leave_foreign_frame(walk, step);
	step->frame_key += module->key_offset;

	struct tk_row row;
	uint64_t cached =
		tk_rule_cache_get(walk->cache, tk_rule_key(step->frame_key, regs->after_call));
	bool tried = tk_rule_kind(cached) == TK_RULE_NO_TABLE;
	enum row_source source = tried ? ROW_MISSING : find_row(module, regs, &row);
	bool found = source == ROW_KNOWN || source == ROW_FROM_TABLE;
	// The kernel and makecontext plant return addresses at the start of a function.
	bool planted = regs->after_call && (source == ROW_KNOWN || (found && row.signal));
	bool outermost = found && row.kind[TK_REG_RETURN] == TK_COLUMN_UNDEFINED;
	if (regs->after_call && follows_no_call(&module->text, regs->pc, source != ROW_MISSING)) {
		step->frame_key += planted;
		step->bogus = !planted && !outermost;
	}
	if (step->bogus || source == ROW_BROKEN)
		return TK_WALK_BAD_RULE;
	if (source == ROW_MISSING && follow_runtime(walk, step))
		return TK_WALK_UNFINISHED;
	if (source == ROW_MISSING) {
		enum tk_walk_end end =
			tried ? follow_frame_pointer(walk, step) : follow_code(walk, step);
		return end && follow_to_start(walk, step) ? TK_WALK_UNFINISHED : end;
	}
	if (source == ROW_FROM_TABLE)
		step->rule = compress(&row);
	return follow(walk, step, &row);
}

TK_INLINE void set_regs(struct tk_regs *regs, const struct tk_frame_regs *frame)
{
	regs->known = 0;
	regs->pc = frame->pc;
	regs->after_call = frame->after_call;
	tk_regs_set(regs, TK_REG_SP, frame->sp);
	if (frame->fp)
		tk_regs_set(regs, TK_REG_FP, frame->fp);
}

TK_INLINE struct tk_frame_regs frame_regs(const struct tk_regs *regs)
{
	uint64_t fp = tk_regs_has(regs, TK_REG_FP) ? regs->value[TK_REG_FP] : 0;
	return (struct tk_frame_regs){.pc = regs->pc,
				      .after_call = regs->after_call,
				      .sp = regs->value[TK_REG_SP],
				      .fp = fp};
}

// Brings the anchor up to the next frame. No frame is redone twice, so a walk stays linear.
TK_SIGSAFE static bool catch_up(struct tk_walk *walk, struct step *scratch)
{
	for (; walk->steps_from_anchor; walk->steps_from_anchor--) {
		if (take_step(walk, scratch, &walk->anchor))
			return false;
		walk->anchor = scratch->caller;
	}
	return walk->anchor.pc == walk->next.pc && walk->anchor.value[TK_REG_SP] == walk->next.sp;
}

// Only an interrupted function can have no frame at all.
TK_INLINE bool may_switch_stacks(struct tk_walk *walk, const struct step *step)
{
	bool stays = step->caller.value[TK_REG_SP] == walk->next.sp;
	return !(stays && walk->next.after_call) && ++walk->stack_switches <= MAX_STACK_SWITCHES;
}

TK_SIGSAFE static void advance(struct tk_walk *walk, const struct step *step)
{
	walk->next = frame_regs(&step->caller);
	walk->next_guessed = step->guessed;
	walk->cfa = walk->next.sp;
	walk->steps_from_anchor++;
	// A signal frame holds every register.
	if (step->callee == &walk->anchor || !step->caller.after_call) {
		walk->anchor = step->caller;
		walk->steps_from_anchor = 0;
	}
}

TK_SIGSAFE static bool recover_fp(struct tk_walk *walk, uint64_t frame_key)
{
	struct tk_unwind_target *target = walk->stack.target;
	if (walk->next.fp || !target->recover_fp)
		return false;
	walk->next.fp = target->recover_fp(target, &walk->next, frame_key);
	// The target has answered other questions meanwhile.
	walk->module = NULL;
	walk->stack.window = (struct tk_window){0};
	set_regs(&walk->anchor, &walk->next);
	walk->steps_from_anchor = 0;
	return walk->next.fp;
}

TK_SIGSAFE __attribute__((noinline)) static bool next_by_row(struct tk_walk *walk)
{
	struct step step;
	struct tk_regs few;
	set_regs(&few, &walk->next);
	walk->end = take_step(walk, &step, walk->steps_from_anchor ? &few : &walk->anchor);
	if (walk->end == TK_WALK_NO_REGISTER && walk->steps_from_anchor) {
		bool caught_up = catch_up(walk, &step);
		walk->end = take_step(walk, &step, caught_up ? &walk->anchor : &few);
	}
	if (walk->end == TK_WALK_NO_REGISTER && !step.foreign && recover_fp(walk, step.frame_key))
		walk->end = take_step(walk, &step, &walk->anchor);
	if (step.bogus)
		return false;
	if (step.rule) {
		uint64_t key = tk_rule_key(step.frame_key, walk->next.after_call);
		if (tk_rule_cache_get(walk->cache, key) != step.rule)
			tk_rule_cache_put(walk->cache, key, step.rule);
	}
	if (!walk->end && !climbs(&step) && !may_switch_stacks(walk, &step))
		walk->end = TK_WALK_BAD_RULE;

	walk->frame_key = step.frame_key;
	walk->sp = walk->next.sp;
	walk->cfa = UINT64_MAX;
	walk->foreign = step.foreign;
	walk->here = walk->next;
	if (!walk->end)
		advance(walk, &step);
	return true;
}

TK_INLINE bool next_by_rule(struct tk_walk *walk, const struct tk_unwind_module *module)
{
	bool after_call = walk->next.after_call;
	uint64_t frame_key = walk->next.pc - after_call + module->key_offset;
	uint64_t rule = tk_rule_cache_get(walk->cache, tk_rule_key(frame_key, after_call));
	if (tk_rule_kind(rule) == TK_RULE_OUTERMOST) {
		walk->frame_key = frame_key;
		walk->sp = walk->next.sp;
		walk->cfa = UINT64_MAX;
		walk->here = walk->next;
		walk->end = TK_WALK_OUTERMOST;
		return true;
	}
	if (!tk_stack_reach(&walk->stack, walk->next.sp) ||
	    !tk_walk_follow_rule(walk, frame_key, rule))
		return false;
	walk->next.after_call = true;
	walk->quick_start = module->start + 1;
	walk->quick_size = module->end - module->start;
	walk->quick_offset = module->key_offset - 1;
	return true;
}

TK_SIGSAFE bool tk_walk_next_slowly(struct tk_walk *walk)
{
	if (walk->end)
		return false;
	walk->quick_size = 0;
	walk->foreign = false;
	walk->guessed |= walk->next_guessed;
	const struct tk_unwind_module *module =
		enter_module(walk, walk->next.pc - walk->next.after_call);
	return (module && next_by_rule(walk, module)) || next_by_row(walk);
}

// Each step waits for the one before it, so it works on a copy that can live in registers.
TK_SIGSAFE uint32_t tk_walk_run(struct tk_walk *restrict walk, uint64_t *restrict frame_keys,
				uint32_t room)
{
	if (!walk->quick_size)
		return 0;
	struct tk_walk own;
	own.next = walk->next;
	own.quick_start = walk->quick_start;
	own.quick_size = walk->quick_size;
	own.quick_offset = walk->quick_offset;
	own.cache = walk->cache;
	own.stack.window = walk->stack.window;
	own.steps_from_anchor = 0;
	own.sp = walk->sp;
	uint32_t count = 0;
	while (count < room && tk_walk_next_quickly(&own))
		frame_keys[count++] = own.frame_key;
	if (count) {
		walk->frame_key = frame_keys[count - 1];
		walk->sp = own.sp;
		walk->cfa = own.next.sp;
		walk->next = own.next;
		walk->steps_from_anchor += count;
	}
	return count;
}

TK_INLINE void start_at_anchor(struct tk_walk *walk)
{
	walk->end = TK_WALK_UNFINISHED;
	walk->next = frame_regs(&walk->anchor);
	walk->next_guessed = false;
	walk->quick_start = 0;
	walk->quick_size = 0;
	walk->steps_from_anchor = 0;
}

TK_SIGSAFE void tk_walk_start(struct tk_walk *walk, struct tk_unwind_target *target,
			      const struct tk_regs *regs)
{
	walk->guessed = false;
	walk->cache = target->cache;
	walk->module = NULL;
	walk->stack = (struct tk_stack_reader){.target = target};
	walk->stack_switches = 0;
	walk->anchor = *regs;
	start_at_anchor(walk);
}

TK_SIGSAFE void tk_walk_start_at(struct tk_walk *walk, struct tk_unwind_target *target,
				 const struct tk_frame_regs *frame)
{
	struct tk_regs regs;
	set_regs(&regs, frame);
	tk_walk_start(walk, target, &regs);
}

TK_SIGSAFE void tk_walk_resume(struct tk_walk *walk, uint64_t pc, uint64_t sp, uint64_t fp)
{
	// Whoever took over may have asked the target other things since.
	walk->module = NULL;
	walk->stack.window = (struct tk_window){0};
	set_regs(&walk->anchor,
		 &(struct tk_frame_regs){.pc = pc, .after_call = true, .sp = sp, .fp = fp});
	start_at_anchor(walk);
}
