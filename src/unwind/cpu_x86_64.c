// What a walk knows of x86-64: its registers, its calls, and how its code leaves a function.
#include "unwind/cpu.h"

#if defined(__x86_64__)

#include "unwind/x86_64_decode.h"

enum {
	RAX,
	RDX,
	RSI = 4,
	RDI
};

// Where a ucontext_t keeps each column.
static const uint8_t context_index[TK_COLUMNS] = {
	REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
	REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
};

TK_SIGSAFE void tk_regs_from_context(const ucontext_t *context, struct tk_regs *out)
{
	const greg_t *saved = context->uc_mcontext.gregs;
	for (unsigned i = 0; i < TK_REG_PC; i++)
		out->value[i] = (uint64_t)saved[context_index[i]];
	out->known = (1U << TK_REG_PC) - 1;
	out->after_call = false;
	out->pc = (uint64_t)saved[REG_RIP];
}

TK_SIGSAFE void tk_regs_from_syscall(const uint64_t *arguments, struct tk_regs *regs)
{
	static const uint8_t numbers[] = {RDI, RSI, RDX, 10, 8, 9};
	for (unsigned i = 0; i < TK_COUNT(numbers); i++)
		tk_regs_set(regs, numbers[i], arguments[i]);
}

// A row that knows only the return address and, in `fp_offset` unless 0, the frame pointer.
TK_SIGSAFE static void make_row(struct tk_row *row, unsigned base, int64_t offset,
				int64_t fp_offset)
{
	*row = (struct tk_row){.cfa_register = (uint8_t)base, .cfa_operand = offset};
	tk_row_set(row, TK_REG_RETURN, TK_COLUMN_AT_OFFSET, -8);
	if (fp_offset)
		tk_row_set(row, TK_REG_FP, TK_COLUMN_AT_OFFSET, fp_offset);
}

TK_SIGSAFE void tk_cpu_frame_pointer_row(struct tk_row *out)
{
	make_row(out, TK_REG_FP, 16, -16);
}

#define ENDBR64 "\xf3\x0f\x1e\xfa"

// In a pattern, "?" is any byte.
TK_SIGSAFE static bool matches(const struct tk_window *text, uint64_t address, const char *pattern,
			       size_t size)
{
	if (!tk_window_holds(text, address, size))
		return false;
	const uint8_t *bytes = text->bytes + (address - text->start);
	for (size_t i = 0; i < size; i++)
		if (pattern[i] != '?' && bytes[i] != (uint8_t)pattern[i])
			return false;
	return true;
}
#define MATCHES(text, address, pattern) matches(text, address, pattern, sizeof(pattern) - 1)

// Python's: sub $8, %rsp; call *%rcx; add $8, %rsp; ret
TK_SIGSAFE bool tk_cpu_is_trampoline(const struct tk_window *code)
{
	uint64_t middle = code->start + (code->end - code->start) / 2;
	for (uint64_t back = 0; back < 11; back++)
		if (MATCHES(code, middle - back, "\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3"))
			return true;
	return false;
}

TK_SIGSAFE bool tk_cpu_runtime_row(struct tk_stack_reader *stack, const struct tk_regs *regs,
				   bool foreign, struct tk_row *out)
{
	struct tk_unwind_target *target = stack->target;
	uint64_t sp = regs->value[TK_REG_SP], top;
	uint64_t fp = tk_regs_has(regs, TK_REG_FP) ? regs->value[TK_REG_FP] : 0;
	enum tk_runtime_code code =
		foreign ? target->runtime_code(target, regs->pc - regs->after_call)
			: TK_CODE_OF_NO_RUNTIME;
	// Its frame is one word, which may be the frame pointer, and aligns the stack.
	if (code == TK_CODE_TRAMPOLINE) {
		make_row(out, TK_REG_SP, sp % 16 ? 8 : 16, fp == sp ? -16 : 0);
		return true;
	}
	if (regs->after_call || !tk_stack_read(stack, sp, &top))
		return false;
	if (code && top == fp && fp > sp) { // It has only just pushed the frame pointer.
		make_row(out, TK_REG_SP, 16, 0);
		return true;
	}
	// A frame's unused slots may hold old return addresses. So the one on top counts only for a
	// stub, and only if the last frame is JavaScript's, which starts with a tagged pointer.
	uint64_t context;
	make_row(out, TK_REG_SP, 8, 0);
	return (code == TK_CODE_STUB || !foreign) &&
	       target->runtime_code(target, top) == TK_CODE_WITH_FRAMES &&
	       tk_stack_read(stack, fp - 8, &context) && context % 2;
}

// mov $SYS_rt_sigreturn, %rax; syscall
TK_SIGSAFE static bool is_signal_return(const struct tk_window *text, uint64_t address)
{
	return MATCHES(text, address, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05");
}

// glibc's __start_context: mov %rbx, %rsp; mov (%rsp), %rdi; test %rdi, %rdi
TK_SIGSAFE static bool is_coroutine_start(const struct tk_window *text, uint64_t address)
{
	if (MATCHES(text, address, ENDBR64))
		address += 4;
	return MATCHES(text, address, "\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff");
}

// The loader's entry runs from "mov %rsp, %rdi; call _dl_start; mov %rax, %r12" to "jmp *%r12".
TK_SIGSAFE static bool is_in_loader_start(const struct tk_window *text, uint64_t pc)
{
	for (uint64_t back = 0; back < 256; back++) {
		if (MATCHES(text, pc - back, "\x48\x89\xe7\xe8????\x49\x89\xc4"))
			return true;
		if (back && MATCHES(text, pc - back, "\x41\xff\xe4"))
			return false;
	}
	return false;
}

// musl has no tables. Its _start and its clone's child both clear the frame pointer, and then call:
// "and $-16, %rsp; call _start_c" and "xor %ebp, %ebp; pop %rdi; call *%r9".
TK_SIGSAFE static bool is_musl_start(const struct tk_window *text, uint64_t return_address)
{
	return MATCHES(text, return_address - 22,
		       "\x48\x31\xed\x48\x89\xe7\x48\x8d\x35????\x48\x83\xe4\xf0\xe8") ||
	       MATCHES(text, return_address - 6, "\x31\xed\x5f\x41\xff\xd1");
}

// After the system call, clone and clone3 have no table until parent and child diverge: test %rax,
// %rax; jl fail; jz child; ret; child: xor %ebp, %ebp
TK_SIGSAFE static bool is_after_clone(const struct tk_window *text, uint64_t pc)
{
	for (uint64_t back = 0; back <= 5; back++)
		if (MATCHES(text, pc - back, "\x48\x85\xc0\x7c?\x74\x01\xc3\x31\xed"))
			return true;
	return false;
}

// The length of "mov OFFSET(%rdx), REGISTER" at `address`, if it leaves %rdx alone. Otherwise 0.
TK_SIGSAFE static unsigned measure_context_load(const struct tk_window *text, uint64_t address)
{
	bool low = MATCHES(text, address, "\x48\x8b?");
	if (!low && !MATCHES(text, address, "\x4c\x8b?"))
		return 0;
	unsigned modrm = text->bytes[address - text->start + 2];
	if (modrm % 8 != 2 || (low && modrm / 8 % 8 == 2))
		return 0;
	return modrm / 64 == 1 ? 4 : modrm / 64 == 2 ? 7 : 0;
}

// swapcontext has no table for the run of loads from "mov 0xa0(%rdx), %rsp", which switches stacks,
// to "push %rcx", which puts a return address on the new one.
TK_SIGSAFE static bool is_switching_context(const struct tk_window *text, uint64_t pc)
{
	if (measure_context_load(text, pc - 4) != 4 && measure_context_load(text, pc - 7) != 7)
		return false;
	for (uint64_t back = 1; back < 48; back++) {
		uint64_t at = pc - back;
		if (!MATCHES(text, at, "\x48\x8b\xa2\xa0\0\0\0"))
			continue;
		for (unsigned length; at < pc && (length = measure_context_load(text, at));)
			at += length;
		return at == pc;
	}
	return false;
}

TK_SIGSAFE uint64_t tk_cpu_resumed_context(const struct tk_window *text, const struct tk_regs *regs)
{
	if (!is_switching_context(text, regs->pc))
		return 0;
	return regs->value[RDX] + offsetof(ucontext_t, uc_mcontext.gregs[REG_RSP]);
}

// The row of code that is about to resume the ucontext_t at the register `base`.
TK_SIGSAFE static void make_context_row(struct tk_row *row, unsigned base, bool signal)
{
	*row = (struct tk_row){.cfa_register = (uint8_t)base, .signal = signal};
	for (unsigned i = 0; i < TK_COLUMNS; i++)
		tk_row_set(row, i, TK_COLUMN_AT_OFFSET,
			   (int64_t)offsetof(ucontext_t, uc_mcontext.gregs) +
				   8L * context_index[i]);
}

TK_SIGSAFE bool tk_cpu_known_row(const struct tk_window *text, uint64_t function,
				 const struct tk_regs *regs, struct tk_row *out)
{
	uint64_t pc = regs->pc;
	bool signal = is_signal_return(text, pc);
	if (signal || (!regs->after_call && is_switching_context(text, pc))) {
		make_context_row(out, signal ? TK_REG_SP : RDX, signal);
		return true;
	}
	bool cloned = !function && !regs->after_call && is_after_clone(text, pc);
	bool outermost =
		(cloned && tk_regs_has(regs, RAX) && !regs->value[RAX]) ||
		is_coroutine_start(text, pc) || (regs->after_call && is_musl_start(text, pc)) ||
		(function ? is_coroutine_start(text, function) : is_in_loader_start(text, pc));
	if (!cloned && !outermost)
		return false;
	make_row(out, TK_REG_SP, 8, 0);
	if (outermost)
		tk_row_set(out, TK_REG_RETURN, TK_COLUMN_UNDEFINED, 0);
	return true;
}

TK_SIGSAFE void tk_cpu_mend_row(struct tk_row *row)
{
}

TK_SIGSAFE bool tk_cpu_follows_call(const struct tk_window *text, uint64_t address,
				    struct tk_call_target *out)
{
	static const uint8_t lengths[] = {5, 6, 2, 3, 4, 7};
	for (unsigned i = 0; i < TK_COUNT(lengths); i++) {
		uint64_t start = address - lengths[i];
		if (!MATCHES(text, start, "\xe8") && !MATCHES(text, start, "\xff"))
			continue;
		struct tk_x86_instruction call = tk_x86_decode(text, start);
		if (!tk_x86_is_call(call.effect) || call.length != lengths[i])
			continue;
		uint64_t operand = address + (uint64_t)call.amount;
		out->callee = call.effect == TK_X86_CALL ? operand : 0;
		out->pointer = call.effect == TK_X86_CALL_GLOBAL ? operand : 0;
		return true;
	}
	return false;
}

TK_SIGSAFE uint64_t tk_cpu_stub_pointer(const struct tk_window *text, uint64_t address)
{
	if (MATCHES(text, address, ENDBR64))
		address += 4;
	if (MATCHES(text, address, "\x41\xbb????")) // mold's "mov $index, %r11d"
		address += 6;
	if (!tk_window_holds(text, address, 1))
		return 0;
	struct tk_x86_instruction jump = tk_x86_decode(text, address);
	return jump.effect == TK_X86_JUMP_GLOBAL ? address + jump.length + (uint64_t)jump.amount
						 : 0;
}

// Reads the function in order. Each block that follows a jump starts with the prologue's frame.
TK_SIGSAFE enum tk_frame_size tk_cpu_measure_frame(const struct tk_window *text, uint64_t start,
						   uint64_t end, uint64_t pc, uint64_t *depth)
{
	enum {
		BEFORE,
		PROLOGUE,
		BODY
	} part = BEFORE;
	enum tk_frame_size size = TK_FRAME_FIXED;
	int64_t prologue = 0;
	int64_t now = 0;
	int64_t at_pc = -1;
	for (uint64_t at = start; at < end;) {
		struct tk_x86_instruction instruction = tk_x86_decode(text, at);
		enum tk_x86_effect effect = instruction.effect;
		if (!instruction.length) {
			size = TK_FRAME_VARIES;
			break;
		}
		at += instruction.length;

		if (part == BEFORE) {
			part = effect == TK_X86_FP_FROM_SP ? PROLOGUE : BEFORE;
			now = part == PROLOGUE ? instruction.amount : 0;
		} else if (effect == TK_X86_MOVE_SP || effect == TK_X86_PUSH_FP) {
			now -= instruction.amount;
			if (part == BODY && instruction.amount < 0)
				size = TK_MIN(size, (enum tk_frame_size)TK_FRAME_LIKELY);
		} else if (effect == TK_X86_LOSE_SP) {
			size = TK_FRAME_VARIES;
		} else if (effect >= TK_X86_CALL) {
			// A loop in the prologue probes a large frame, page by page.
			if (part == PROLOGUE && effect == TK_X86_BRANCH && instruction.amount < 0)
				size = TK_FRAME_VARIES;
			part = BODY;
		}
		prologue = part == PROLOGUE ? TK_MAX(prologue, now) : prologue;
		if (at == pc && part != BEFORE)
			at_pc = now;
		if (effect >= TK_X86_CALL && effect != TK_X86_BRANCH && !tk_x86_is_call(effect))
			now = prologue;
	}
	if (at_pc < 0 || (size == TK_FRAME_FIXED && at_pc != prologue))
		size = TK_FRAME_VARIES;
	*depth = (uint64_t)(size == TK_FRAME_VARIES ? TK_MIN(prologue, TK_MAX(at_pc, 0)) : at_pc);
	return size;
}

// Inferring a row. The code is executed symbolically, with rsp and rbp as offsets from their
// initial values.

struct place {
	int32_t offset;
	uint8_t base; // TK_REG_SP, TK_REG_FP, or 0 for nowhere known.
};

struct path {
	uint64_t pc;
	struct place sp;
	struct place fp;
	struct place pushed_fp; // Where this path has pushed rbp.
	struct place saved_fp;  // Where it has taken the caller's rbp from.
	struct place call_sp;   // rsp at its last call.
	bool after_call;
};

struct search {
	const struct tk_window *text;
	struct path pending[8];
	uint32_t visited[48]; // The low halves of the targets of jumps.
	unsigned pending_count;
	unsigned visited_count;
	unsigned budget;
};

TK_INLINE struct place moved(struct place place, int64_t amount)
{
	int64_t offset = place.offset + amount;
	return (struct place){(int32_t)offset, offset == (int32_t)offset ? place.base : 0};
}

TK_INLINE bool same_place(struct place a, struct place b)
{
	return a.base && a.base == b.base && a.offset == b.offset;
}

TK_SIGSAFE static void restore_fp(struct path *path, struct place from)
{
	bool own_push = same_place(from, path->pushed_fp);
	path->fp = (struct place){.base = own_push ? TK_REG_FP : 0};
	path->saved_fp = own_push ? (struct place){0} : from;
}

TK_SIGSAFE static void track_stack(struct path *path, struct tk_x86_instruction instruction)
{
	switch (instruction.effect) {
	case TK_X86_PUSH_FP:
		path->sp = moved(path->sp, -8);
		if (!path->pushed_fp.base)
			path->pushed_fp = path->sp;
		break;
	case TK_X86_LEAVE:
	case TK_X86_POP_FP: {
		struct place slot = instruction.effect == TK_X86_LEAVE ? path->fp : path->sp;
		restore_fp(path, slot);
		path->sp = moved(slot, 8);
		break;
	}
	case TK_X86_LOAD_FP:
		restore_fp(path, moved(path->sp, instruction.amount));
		break;
	case TK_X86_MOVE_SP:
		path->sp = moved(path->sp, instruction.amount);
		break;
	case TK_X86_LOSE_SP:
		path->sp.base = 0;
		break;
	case TK_X86_FP_FROM_SP:
		path->fp = moved(path->sp, instruction.amount);
		break;
	case TK_X86_SP_FROM_FP:
		path->sp = moved(path->fp, instruction.amount);
		break;
	case TK_X86_CALL:
	case TK_X86_CALL_GLOBAL:
	case TK_X86_CALL_OTHER:
		path->call_sp = path->sp;
		break;
	default:
		break;
	}
}

TK_SIGSAFE static bool first_visit(struct search *search, uint64_t address)
{
	for (unsigned i = 0; i < search->visited_count; i++)
		if (search->visited[i] == (uint32_t)address)
			return false;
	if (search->visited_count == TK_COUNT(search->visited))
		return false;
	search->visited[search->visited_count++] = (uint32_t)address;
	return true;
}

// Runs a path to its end, and leaves the branches that it passes for later.
TK_SIGSAFE static enum tk_inference run_path(struct search *search, struct path *path)
{
	for (; search->budget; search->budget--) {
		uint64_t address = path->pc;
		struct tk_x86_instruction instruction = {0};
		if (tk_window_holds(search->text, address, 1))
			instruction = tk_x86_decode(search->text, address);
		enum tk_x86_effect effect = instruction.effect;
		// Padding after a call says that it does not return: another function follows.
		if (effect == TK_X86_STOP || (effect == TK_X86_PADDING && path->after_call))
			break;
		path->pc += instruction.length;
		path->after_call = tk_x86_is_call(effect);
		track_stack(path, instruction);

		uint64_t target = path->pc + (uint64_t)instruction.amount;
		if (effect == TK_X86_BRANCH && search->pending_count < TK_COUNT(search->pending) &&
		    first_visit(search, target)) {
			search->pending[search->pending_count] = *path;
			search->pending[search->pending_count++].pc = target;
		} else if (effect == TK_X86_JUMP) {
			path->pc = target;
			if (!first_visit(search, target))
				break;
		} else if (effect == TK_X86_JUMP_GLOBAL) {
			// After "push GOT+8" it enters the lazy binder, which pops two words.
			if (MATCHES(search->text, address - 6, "\xff\x35"))
				path->sp = moved(path->sp, 16);
			return TK_INFERRED_RETURN;
		} else if (effect == TK_X86_RETURN || effect == TK_X86_JUMP_OTHER) {
			return effect == TK_X86_RETURN ? TK_INFERRED_RETURN : TK_INFERRED_MAYBE;
		}
	}
	return TK_INFERRED_NOTHING;
}

// Makes the row of a path that has its return address on top of the stack.
TK_SIGSAFE static bool make_path_row(const struct path *path, struct tk_row *out)
{
	// A function that calls has a frame, so this path ran on into the next function.
	if (same_place(path->sp, path->call_sp))
		return false;
	struct place cfa = moved(path->sp, 8);
	struct place fp = path->saved_fp;
	if (!cfa.base || cfa.offset < 8 || (fp.base && fp.base != cfa.base))
		return false;
	make_row(out, cfa.base, cfa.offset, fp.base ? (int64_t)fp.offset - cfa.offset : 0);
	return true;
}

TK_SIGSAFE enum tk_inference tk_cpu_infer_row(const struct tk_window *text,
					      const struct tk_regs *regs, struct tk_row *out)
{
	struct search search = {.text = text, .budget = 1024, .pending_count = 1};
	search.pending[0] = (struct path){
		.pc = regs->pc,
		.sp.base = TK_REG_SP,
		.fp.base = TK_REG_FP,
		.call_sp.base = regs->after_call ? TK_REG_SP : 0,
		.after_call = regs->after_call,
	};
	enum tk_inference best = TK_INFERRED_NOTHING;
	while (search.pending_count && best != TK_INFERRED_RETURN) {
		struct path path = search.pending[--search.pending_count];
		enum tk_inference inference = run_path(&search, &path);
		if (inference > best && make_path_row(&path, out))
			best = inference;
	}
	return best;
}

#endif
