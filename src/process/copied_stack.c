// Walks a copied stack. Nothing is read from the live one, which has moved on.
#include "process/copied_stack.h"

#include "process/cpu.h"

struct copy_target {
	struct tk_space_target code;
	struct tk_regs regs;
	struct tk_window stack;
	struct tk_cursor user_chain;
};

static bool find_stack(struct tk_unwind_target *target, uint64_t address, struct tk_window *out)
{
	*out = ((struct copy_target *)target)->stack;
	return tk_window_holds(out, address, 8);
}

// The module, if `address` is in Go code.
static const struct tk_unwind_module *find_go_row(struct tk_unwind_target *target, uint64_t address,
						  struct tk_row *row)
{
	const struct tk_unwind_module *module = target->find_module(target, address);
	if (module)
		target->load(target, module, address, address);
	return module && module->find_row && module->find_row(module, address, row) ? module : NULL;
}

// An interrupted function may have no frame, or none yet. The frame pointer is then its caller's,
// and leads past that caller.
static bool owns_frame_pointer(const struct tk_frame_regs *frame, const struct tk_row *row)
{
	if (frame->after_call || row->cfa_register == TK_REG_FP)
		return true;
	return row->kind[TK_REG_FP] == TK_COLUMN_AT_OFFSET &&
	       frame->fp == frame->sp + (uint64_t)(row->cfa_operand + row->operand[TK_REG_FP]);
}

// Moves `chain` on to the caller of `frame`, and returns whether that frame is on it.
static bool pass_on_chain(const struct copy_target *copy, const struct tk_frame_regs *frame,
			  bool switches_stack, struct tk_cursor *chain)
{
	tk_cursor_u64(chain);
	uint64_t fp = copy->regs.value[TK_REG_FP];
	// Go calls duffzero and duffcopy with a frame record below the stack pointer, and so below
	// the copy. Only a frame that cannot recur within the copy can be found by its address.
	if (fp < copy->stack.start && copy->stack.start - fp <= 32 && switches_stack &&
	    frame->after_call) {
		while (!chain->failed && tk_cursor_u64(chain) != frame->pc)
			continue;
		return !chain->failed;
	}
	while (fp != frame->fp)
		if (!tk_cursor_u64(chain) || !tk_window_read(&copy->stack, fp, &fp))
			return false;
	return true;
}

// Go runs its collector and C code on a second stack, so the goroutine's is not in the copy. But
// all Go code keeps frame pointers, so from a frame that is on the kernel's chain, that chain is
// right.
static void continue_in_go(struct copy_target *copy, const struct tk_frame_regs *last,
			   struct tk_remote_stack *out)
{
	struct tk_row row;
	if (!last->fp || !find_go_row(&copy->code.target, last->pc - last->after_call, &row) ||
	    !owns_frame_pointer(last, &row))
		return;
	struct tk_cursor chain = copy->user_chain;
	if (!pass_on_chain(copy, last, row.cfa_register == TK_REG_FP, &chain))
		return;
	while (!out->whole) {
		bool interrupted = row.signal;
		uint64_t address = tk_cursor_u64(&chain) - !interrupted;
		const struct tk_unwind_module *module =
			find_go_row(&copy->code.target, address, &row);
		if (!module)
			return;
		TK_PUSH(out->frames,
			{.frame_key = address + module->key_offset, .cfa = UINT64_MAX});
		out->whole = row.kind[TK_REG_RETURN] == TK_COLUMN_UNDEFINED;
		if (interrupted && row.kind[TK_REG_FP] != TK_COLUMN_AT_OFFSET)
			return;
	}
}

void tk_copied_stack_walk(const struct tk_perf_sample *sample, struct tk_address_space *space,
			  pid_t tid, const struct tk_runtime_snapshot *snapshot,
			  struct tk_remote_stack *out)
{
	out->frames.count = 0;
	out->whole = out->guessed = false;
	out->findings = (struct tk_runtime_findings){0};
	struct copy_target copy = {tk_address_space_target(space, find_stack),
				   .user_chain = sample->user_chain};
	tk_regs_from_perf(sample->regs, sample->regs_mask, &copy.regs);
	if (sample->abi == PERF_SAMPLE_REGS_ABI_32)
		TK_PUSH(out->frames, {.frame_key = copy.regs.pc});
	if (sample->abi != PERF_SAMPLE_REGS_ABI_64)
		return;
	uint64_t sp = copy.regs.value[TK_REG_SP];
	uint64_t size = TK_MIN((uint64_t)tk_cursor_left(&sample->stack), UINT64_MAX - sp);
	copy.stack = (struct tk_window){sp, sp + size, sample->stack.at};

	tk_address_space_begin_replay(space, tid);
	struct tk_walk walk;
	tk_remote_stack_fill(out, &copy.code,
			     (struct tk_runtime_thread){&copy.regs, tid, .has_moved_on = true,
							.snapshot = snapshot},
			     &walk);
	if (walk.end == TK_WALK_BAD_MEMORY)
		continue_in_go(&copy, &walk.here, out);
}
