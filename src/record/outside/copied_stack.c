// Walks a copied stack. Nothing is read from the live one, which has moved on.
#include "record/outside/copied_stack.h"

#include "process/cpu.h"
#include "process/memory.h"

struct copy_target {
	struct tk_unwind_target target;
	const struct tk_perf_sample *sample;
	struct tk_code_map *code;
	pid_t tid;
};

// The addresses that follow the mark of `context`, up to the next mark.
static struct tk_cursor chain_part(struct tk_cursor chain, uint64_t context)
{
	while (!chain.failed && tk_cursor_u64(&chain) != context)
		continue;
	struct tk_cursor part = chain;
	size_t size = 0;
	while (tk_cursor_u64(&chain) < (uint64_t)PERF_CONTEXT_MAX && !chain.failed)
		size += 8;
	return tk_cursor_take(&part, size);
}

void tk_perf_sample_parse(const struct tk_perf_record *record, struct tk_perf_sample *out)
{
	struct tk_cursor in = record->body;
	struct tk_cursor chain = tk_cursor_take(&in, 8 * tk_cursor_u64(&in));
	out->kernel_chain = chain_part(chain, (uint64_t)PERF_CONTEXT_KERNEL);
	out->user_chain = chain_part(chain, (uint64_t)PERF_CONTEXT_USER);
	out->abi = tk_cursor_u64(&in);
	tk_regs_from_perf(&in, &out->regs);
	uint64_t sp = out->regs.value[TK_REG_SP];
	out->stack = (struct tk_window){sp, sp + tk_cursor_left(&in), in.at};
}

static const struct tk_unwind_module *find_module(struct tk_unwind_target *target, uint64_t address)
{
	struct copy_target *copy = (struct copy_target *)target;
	return tk_code_map_find(copy->code, copy->tid, address);
}

static bool is_generated_code(struct tk_unwind_target *target, uint64_t address)
{
	return tk_code_map_is_generated(((struct copy_target *)target)->code, address);
}

static enum tk_runtime_code runtime_code(struct tk_unwind_target *target, uint64_t address)
{
	return is_generated_code(target, address)
		       ? tk_remote_runtime_code(((struct copy_target *)target)->tid, address)
		       : TK_CODE_OF_NO_RUNTIME;
}

static void load(struct tk_unwind_target *target, const struct tk_unwind_module *module,
		 uint64_t start, uint64_t end)
{
	struct copy_target *copy = (struct copy_target *)target;
	tk_code_map_load(copy->code, copy->tid, module, start, end);
}

static bool find_stack(struct tk_unwind_target *target, uint64_t address, struct tk_window *out)
{
	*out = ((struct copy_target *)target)->sample->stack;
	return tk_window_holds(out, address, 8);
}

// The module, if `address` is in Go code.
static const struct tk_unwind_module *find_go_row(struct tk_unwind_target *target, uint64_t address,
						  struct tk_row *row)
{
	const struct tk_unwind_module *module = find_module(target, address);
	if (module)
		load(target, module, address, address);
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
static bool pass_on_chain(const struct tk_perf_sample *sample, const struct tk_frame_regs *frame,
			  bool switches_stack, struct tk_cursor *chain)
{
	tk_cursor_u64(chain);
	uint64_t fp = sample->regs.value[TK_REG_FP];
	// Go calls duffzero and duffcopy with a frame record below the stack pointer, and so below
	// the copy. Only a frame that cannot recur within the copy can be found by its address.
	if (fp < sample->stack.start && sample->stack.start - fp <= 32 && switches_stack &&
	    frame->after_call) {
		while (!chain->failed && tk_cursor_u64(chain) != frame->pc)
			continue;
		return !chain->failed;
	}
	while (fp != frame->fp)
		if (!tk_cursor_u64(chain) || !tk_window_read(&sample->stack, fp, &fp))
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
	if (!last->fp || !find_go_row(&copy->target, last->pc - last->after_call, &row) ||
	    !owns_frame_pointer(last, &row))
		return;
	struct tk_cursor chain = copy->sample->user_chain;
	if (!pass_on_chain(copy->sample, last, row.cfa_register == TK_REG_FP, &chain))
		return;
	while (!out->whole) {
		bool interrupted = row.signal;
		uint64_t address = tk_cursor_u64(&chain) - !interrupted;
		const struct tk_unwind_module *module = find_go_row(&copy->target, address, &row);
		if (!module)
			return;
		TK_PUSH(out->frames, {.code = address + module->code_offset, .cfa = UINT64_MAX});
		out->whole = row.kind[TK_REG_RETURN] == TK_COLUMN_UNDEFINED;
		if (interrupted && row.kind[TK_REG_FP] != TK_COLUMN_AT_OFFSET)
			return;
	}
}

void tk_copied_stack_walk(const struct tk_perf_sample *sample, struct tk_code_map *code, pid_t tid,
			  struct tk_remote_stack *out)
{
	out->frames.count = 0;
	out->whole = out->guessed = false;
	if (sample->abi == PERF_SAMPLE_REGS_ABI_32)
		TK_PUSH(out->frames, {.code = sample->regs.pc});
	if (sample->abi != PERF_SAMPLE_REGS_ABI_64)
		return;

	struct copy_target copy = {
		{find_module, find_stack, tk_code_map_rules(code), is_generated_code, load,
		 runtime_code},
		sample,
		code,
		tid,
	};
	struct tk_walk walk;
	tk_walk_start(&walk, &copy.target, &sample->regs);
	struct tk_java_walk java;
	bool has_java = tk_code_map_begin_java(code, tid, &sample->regs, &java);
	while (has_java ? tk_java_walk_next(&java, &walk) : tk_walk_next(&walk))
		TK_PUSH(out->frames, {walk.code, walk.sp, walk.cfa});
	out->whole = walk.end == TK_WALK_OUTERMOST;
	out->guessed = walk.guessed;
	if (walk.end == TK_WALK_BAD_MEMORY)
		continue_in_go(&copy, &walk.here, out);
}
