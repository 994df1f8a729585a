// HotSpot's frames on x86-64.
#include "runtimes/hotspot/cpu.h"

#if defined(__x86_64__)

#include "unwind/x86_64_decode.h"

// The registers that the interpreter gives a meaning to, by their DWARF numbers.
enum {
	RAX = 0, // The return address, while a frame is built.
	RBX = 3, // The caller's stack pointer, while a frame is taken down.
	R11 = 11,
	R13 = 13, // The bytecode pointer. On entry the caller's sp, and on exit the caller's pc.
};

// An interpreted frame, in words from its frame pointer.
enum {
	MONITORS = -9,
	BYTECODE,
	LOCALS,
	POOL_CACHE,
	METHOD_DATA,
	MIRROR,
	METHOD,
	CALL_SP,
	CALLER_SP,
	CALLER_FP,
	CALLER_PC,
	FIXED_END,
};

enum {
	CALL_WRAPPER = -6, // In the call stub's frame.
	CONTINUATION = -6, // In the frame of Continuation.enterSpecial.
	LARGEST_FRAME_BYTES = 1 << 20,
	LARGEST_STUB_FRAME_BYTES = 4096,
	EPILOGUE_STEPS = 4,
	DETOUR_STEPS = 96,
};

bool tk_java_cpu_is_known(void)
{
	return true;
}

TK_INLINE bool read_word(struct tk_stack_reader *stack, uint64_t address, uint64_t *out)
{
	return tk_window_read(&stack->window, address, out) || tk_stack_read(stack, address, out);
}

// Later JDKs store a frame's pointers into the stack as a count of words from the frame pointer, so
// that frames can be moved. This accepts either form.
TK_INLINE uint64_t absolute(uint64_t value, uint64_t fp)
{
	return value && value + LARGEST_FRAME_BYTES < 2 * LARGEST_FRAME_BYTES ? fp + 8 * value
									      : value;
}

TK_INLINE bool may_be_metadata(uint64_t address)
{
	return address % 8 == 0 && address >= 0x10000 && address < UINT64_C(1) << 47;
}

TK_SIGSAFE bool tk_java_cpu_interpreted(struct tk_stack_reader *stack,
					const struct tk_frame_regs *frame,
					struct tk_interpreted_frame *out)
{
	uint64_t fp = frame->fp, base = fp + 8 * MONITORS, words[FIXED_END - MONITORS];
	if (fp % 8 || base - frame->sp > LARGEST_FRAME_BYTES)
		return false;
	for (unsigned i = 0; i < TK_COUNT(words); i++)
		if (!read_word(stack, base + 8 * i, &words[i]))
			return false;
	const uint64_t *slot = words - MONITORS;
	uint64_t monitors = absolute(slot[MONITORS], fp), locals = absolute(slot[LOCALS], fp);
	*out = (struct tk_interpreted_frame){
		.method = slot[METHOD],
		.mirror = slot[MIRROR],
		.bytecode = slot[BYTECODE],
		.call_sp = absolute(slot[CALL_SP], fp),
		.caller = {.pc = slot[CALLER_PC],
			   .after_call = true,
			   .sp = slot[CALLER_SP],
			   .fp = slot[CALLER_FP]},
	};
	// A monitor takes two words. A method handle's linker pops an argument that its caller
	// pushed.
	return monitors <= base && monitors >= frame->sp - 16 && (base - monitors) % 16 == 0 &&
	       locals - (fp + 8) < LARGEST_FRAME_BYTES && out->call_sp <= monitors &&
	       out->caller.sp - (fp - 16) < LARGEST_FRAME_BYTES && out->caller.sp % 8 == 0 &&
	       may_be_metadata(out->method) && slot[MIRROR];
}

TK_SIGSAFE uint64_t tk_java_cpu_live_bytecode(const struct tk_regs *regs)
{
	return tk_regs_has(regs, R13) ? regs->value[R13] : 0;
}

TK_SIGSAFE bool tk_java_cpu_leave(struct tk_stack_reader *stack, uint64_t sp, uint64_t frame_bytes,
				  struct tk_frame_regs *caller)
{
	caller->after_call = true;
	caller->sp = sp + frame_bytes;
	return frame_bytes >= 16 && read_word(stack, caller->sp - 8, &caller->pc) &&
	       read_word(stack, caller->sp - 16, &caller->fp);
}

TK_SIGSAFE bool tk_java_cpu_leave_call_stub(struct tk_stack_reader *stack,
					    const struct tk_frame_regs *frame,
					    struct tk_frame_regs *caller, uint64_t *wrapper)
{
	uint64_t fp = frame->fp;
	return fp % 8 == 0 && fp - frame->sp < LARGEST_STUB_FRAME_BYTES * 2 &&
	       read_word(stack, fp + 8 * CALL_WRAPPER, wrapper) &&
	       *wrapper - fp < LARGEST_FRAME_BYTES && tk_java_cpu_leave(stack, fp, 16, caller);
}

TK_SIGSAFE uint64_t tk_java_cpu_return_address(struct tk_stack_reader *stack, uint64_t sp)
{
	uint64_t pc;
	return read_word(stack, sp - 8, &pc) ? pc : 0;
}

TK_SIGSAFE uint64_t tk_java_cpu_continuation(struct tk_stack_reader *stack, uint64_t entry_fp)
{
	uint64_t address;
	return read_word(stack, entry_fp + 8 * CONTINUATION, &address) ? address : 0;
}

// In a chunk, each address within the stack is stored as a count of words, so that it can be moved.
TK_SIGSAFE bool tk_java_cpu_frozen_interpreted(struct tk_stack_reader *chunk, uint64_t sp,
					       uint64_t bottom, struct tk_interpreted_frame *out,
					       struct tk_frozen_caller *caller)
{
	uint64_t link, words[CALLER_FP - MONITORS];
	if (!read_word(chunk, sp - 16, &link) || link >= LARGEST_FRAME_BYTES)
		return false;
	uint64_t fp = sp - 16 + 8 * link;
	for (unsigned i = 0; i < TK_COUNT(words); i++)
		if (!read_word(chunk, fp + 8 * MONITORS + 8 * (uint64_t)i, &words[i]))
			return false;
	const uint64_t *slot = words - MONITORS;
	out->method = slot[METHOD];
	out->mirror = slot[MIRROR];
	out->bytecode = slot[BYTECODE];
	bool is_last = fp + 8 * slot[LOCALS] + 8 >= bottom;
	*caller =
		(struct tk_frozen_caller){is_last ? UINT64_MAX : fp + 16, fp + 8 * slot[CALLER_SP]};
	return fp + 8 * MONITORS >= sp && slot[LOCALS] - 1 < LARGEST_FRAME_BYTES &&
	       MONITORS - slot[MONITORS] < LARGEST_FRAME_BYTES && may_be_metadata(out->method);
}

TK_SIGSAFE struct tk_frozen_caller
tk_java_cpu_frozen_compiled(uint64_t own_sp, uint64_t frame_bytes, uint64_t bottom)
{
	uint64_t sp = own_sp + frame_bytes;
	return (struct tk_frozen_caller){sp + 16 >= bottom ? UINT64_MAX : sp, sp};
}

// The search for the caller of a frame that may be incomplete. Each offer_* function proposes
// candidates, and returns true if `frame->accepts` takes one.

struct search {
	const struct tk_unsure_frame *frame;
	struct tk_frame_regs *caller;
	bool proven;
};

TK_SIGSAFE static bool offer(const struct search *search, uint64_t pc, uint64_t sp, uint64_t fp)
{
	const struct tk_unsure_frame *frame = search->frame;
	*search->caller = (struct tk_frame_regs){.pc = pc, .after_call = true, .sp = sp, .fp = fp};
	// Only an interrupted frame can have nothing left on the stack.
	return sp % 8 == 0 && sp - frame->at.sp < LARGEST_FRAME_BYTES &&
	       (sp > frame->at.sp || frame->regs) &&
	       frame->accepts(frame, search->caller, search->proven);
}

// 0 if it cannot be read.
TK_INLINE uint64_t word_at(const struct search *search, uint64_t address)
{
	uint64_t word;
	return read_word(search->frame->stack, address, &word) ? word : 0;
}

// The return address is just below `top`, and rbp holds the caller's value.
TK_SIGSAFE static bool offer_bare(const struct search *search, uint64_t top)
{
	return offer(search, word_at(search, top - 8), top, search->frame->at.fp);
}

// The caller's rbp is saved below the return address.
TK_SIGSAFE static bool offer_complete(const struct search *search, uint64_t top)
{
	return offer(search, word_at(search, top - 8), top, word_at(search, top - 16));
}

// rbp may belong to an older frame. Its caller would be accepted too, and the frames in between
// would be lost.
TK_SIGSAFE static bool offer_by_frame_pointer(const struct search *search)
{
	const struct tk_unsure_frame *frame = search->frame;
	struct tk_interpreted_frame older;
	return frame->at.fp - frame->at.sp < LARGEST_STUB_FRAME_BYTES &&
	       !tk_java_cpu_interpreted(frame->stack, &frame->at, &older) &&
	       (offer_complete(search, frame->at.fp + 16) ||
		// The barrier at a method's entry pushes a word before rbp.
		offer(search, word_at(search, frame->at.fp + 16), frame->at.fp + 24,
		      word_at(search, frame->at.fp)));
}

// For code between two frames. The interpreter and its adapters hold the return address in a
// register while they move the arguments on the stack.
TK_SIGSAFE static bool offer_in_transit(const struct search *search)
{
	const struct tk_unsure_frame *frame = search->frame;
	uint64_t sp = frame->at.sp, fp = frame->at.fp, top = word_at(search, sp);
	if (!frame->regs)
		return offer_bare(search, sp + 8) || offer_bare(search, sp + 16);
	const uint64_t *value = frame->regs->value;
	uint64_t caller_sp = value[R13];
	// On the way in: after "mov rbp, rsp", "push rbp", the call, and "pop rax".
	if (fp - sp <= 8 * (uint64_t)-MONITORS &&
	    offer(search, word_at(search, fp + 8), fp == sp ? caller_sp : word_at(search, fp - 8),
		  word_at(search, fp)))
		return true;
	return (top == fp && offer(search, word_at(search, sp + 8), caller_sp, fp)) ||
	       offer(search, top, caller_sp, fp) || offer(search, value[RAX], caller_sp, fp) ||
	       // On the way out: after "leave" and "pop r13".
	       offer(search, top, value[RBX], fp) || offer(search, value[R13], value[RBX], fp) ||
	       offer(search, top, value[R11], fp) || offer_bare(search, sp + 8) ||
	       offer(search, value[RAX], sp, fp);
}

// The effect on the stack pointer of a straight run of instructions, with no branch taken.
struct run {
	enum tk_x86_effect last;
	uint64_t sp;
	uint64_t highest_sp;
	bool restores_fp;
};

TK_SIGSAFE static struct run run_on(const struct tk_unsure_frame *frame, uint64_t end,
				    unsigned steps)
{
	struct run run = {.sp = frame->at.sp, .highest_sp = frame->at.sp};
	for (uint64_t pc = frame->at.pc; steps-- && pc < end;) {
		struct tk_x86_instruction instruction = tk_x86_decode(&frame->text, pc);
		pc += instruction.length;
		run.last = instruction.effect;
		run.restores_fp |= run.last == TK_X86_POP_FP || run.last == TK_X86_LEAVE;
		if (run.last == TK_X86_LEAVE)
			run.sp = frame->at.fp + 8;
		if (run.last == TK_X86_MOVE_SP || run.last == TK_X86_PUSH_FP ||
		    run.last == TK_X86_POP_FP)
			run.sp += (uint64_t)instruction.amount;
		run.highest_sp = TK_MAX(run.highest_sp, run.sp);
		bool leaves = run.last == TK_X86_JUMP || run.last >= TK_X86_JUMP_GLOBAL;
		if (run.last == TK_X86_STOP || (leaves && end == UINT64_MAX))
			break;
	}
	return run;
}

TK_SIGSAFE static bool offer_end_of(const struct search *search, const struct run *run)
{
	return run->restores_fp ? offer_complete(search, run->sp + 8)
				: offer_bare(search, run->sp + 8);
}

TK_SIGSAFE static bool leave_method(const struct search *search)
{
	const struct tk_unsure_frame *frame = search->frame;
	const struct tk_blob *blob = frame->blob;
	if (frame->at.pc < blob->frame_complete) {
		uint64_t top =
			run_on(frame, blob->frame_complete, DETOUR_STEPS).sp + blob->frame_bytes;
		if (frame->at.fp == top - 16 ? offer_complete(search, top)
					     : offer_bare(search, top))
			return true;
	}
	struct run run = run_on(frame, UINT64_MAX, EPILOGUE_STEPS);
	bool ends = run.last == TK_X86_RETURN || (run.restores_fp && run.last == TK_X86_JUMP);
	if ((ends && offer_end_of(search, &run)) ||
	    offer_complete(search, frame->at.sp + blob->frame_bytes))
		return true;

	// The method has pushed something temporarily, as a GC barrier does, or is about to jump
	// away.
	run = run_on(frame, UINT64_MAX, DETOUR_STEPS);
	return (run.last == TK_X86_RETURN && offer_end_of(search, &run)) ||
	       offer_complete(search, run.sp + blob->frame_bytes) ||
	       offer_complete(search, run.highest_sp + blob->frame_bytes) ||
	       (run.last >= TK_X86_JUMP && offer_end_of(search, &run));
}

TK_SIGSAFE static bool offer_by_inference(struct search search)
{
	const struct tk_unsure_frame *frame = search.frame;
	struct tk_regs regs, caller;
	regs.known = 0;
	regs.pc = frame->at.pc;
	regs.after_call = false; // Here a no-op after a call does not end the function.
	tk_regs_set(&regs, TK_REG_SP, frame->at.sp);
	tk_regs_set(&regs, TK_REG_FP, frame->at.fp);
	struct tk_row row;
	uint64_t pc_slot;
	enum tk_inference inference = tk_cpu_infer_row(&frame->text, &regs, &row);
	search.proven = inference == TK_INFERRED_RETURN;
	return inference && !tk_row_follow(&row, NULL, frame->stack, &regs, &caller, &pc_slot) &&
	       offer(&search, caller.pc, caller.value[TK_REG_SP],
		     tk_regs_has(&caller, TK_REG_FP) ? caller.value[TK_REG_FP] : 0);
}

TK_SIGSAFE static bool leave_stub(const struct search *search)
{
	const struct tk_unsure_frame *frame = search->frame;
	uint64_t sp = frame->at.sp, bytes = frame->blob->frame_bytes;
	return (bytes && !frame->regs && offer_complete(search, sp + bytes)) ||
	       offer_by_inference(*search) || (frame->regs && offer_bare(search, sp + 8)) ||
	       offer_by_frame_pointer(search) || (bytes && offer_complete(search, sp + bytes)) ||
	       offer_in_transit(search) || offer_bare(search, sp + 16);
}

// An exception stub's instructions do not show where the return address is, and the frames that it
// has just unwound are still in memory and look live. So its caller is sought only when the stub is
// in a call, and not when it was interrupted.
TK_SIGSAFE static bool leave_thrower(const struct search *search)
{
	const struct tk_unsure_frame *frame = search->frame;
	uint64_t sp = frame->at.sp, bytes = frame->blob->frame_bytes;
	return !frame->regs && ((bytes && offer_complete(search, sp + bytes)) ||
				offer_bare(search, sp + 16) || offer_bare(search, sp + 8));
}

TK_SIGSAFE bool tk_java_cpu_find_caller(const struct tk_unsure_frame *frame,
					struct tk_frame_regs *out)
{
	const struct search search = {frame, out};
	const struct tk_blob *blob = frame->blob;
	if (!blob || blob->kind == TK_BLOB_ADAPTER)
		return offer_in_transit(&search) || (blob && leave_stub(&search));
	if (blob->kind == TK_BLOB_THROWER)
		return leave_thrower(&search);
	// A method handle's linker has no frame.
	return blob->kind == TK_BLOB_METHOD && blob->frame_bytes ? leave_method(&search)
								 : leave_stub(&search);
}

#else

bool tk_java_cpu_is_known(void)
{
	return false;
}

TK_SIGSAFE bool tk_java_cpu_interpreted(struct tk_stack_reader *stack,
					const struct tk_frame_regs *frame,
					struct tk_interpreted_frame *out)
{
	return false;
}

TK_SIGSAFE uint64_t tk_java_cpu_live_bytecode(const struct tk_regs *regs)
{
	return 0;
}

TK_SIGSAFE bool tk_java_cpu_leave(struct tk_stack_reader *stack, uint64_t sp, uint64_t frame_bytes,
				  struct tk_frame_regs *caller)
{
	return false;
}

TK_SIGSAFE bool tk_java_cpu_leave_call_stub(struct tk_stack_reader *stack,
					    const struct tk_frame_regs *frame,
					    struct tk_frame_regs *caller, uint64_t *wrapper)
{
	return false;
}

TK_SIGSAFE uint64_t tk_java_cpu_return_address(struct tk_stack_reader *stack, uint64_t sp)
{
	return 0;
}

TK_SIGSAFE uint64_t tk_java_cpu_continuation(struct tk_stack_reader *stack, uint64_t entry_fp)
{
	return 0;
}

TK_SIGSAFE bool tk_java_cpu_frozen_interpreted(struct tk_stack_reader *chunk, uint64_t sp,
					       uint64_t bottom, struct tk_interpreted_frame *out,
					       struct tk_frozen_caller *caller)
{
	return false;
}

TK_SIGSAFE struct tk_frozen_caller
tk_java_cpu_frozen_compiled(uint64_t own_sp, uint64_t frame_bytes, uint64_t bottom)
{
	return (struct tk_frozen_caller){0};
}

TK_SIGSAFE bool tk_java_cpu_find_caller(const struct tk_unsure_frame *frame,
					struct tk_frame_regs *out)
{
	return false;
}

#endif
