// What a walk knows of AArch64: its registers, its calls, and how its code leaves a function.
#include "unwind/cpu.h"

#if defined(__aarch64__)

#include <signal.h>

enum {
	FP = TK_REG_FP,
	LR = TK_REG_RETURN,
	SP = TK_REG_SP,
};

// Whole instructions.
#define BTI_C 0xd503245fU
#define NOP 0xd503201fU
#define SVC 0xd4000001U

TK_SIGSAFE void tk_regs_from_context(const ucontext_t *context, struct tk_regs *out)
{
	for (unsigned i = 0; i < SP; i++)
		out->value[i] = context->uc_mcontext.regs[i];
	out->value[SP] = context->uc_mcontext.sp;
	out->known = UINT32_MAX;
	out->after_call = false;
	out->pc = context->uc_mcontext.pc;
}

TK_SIGSAFE void tk_regs_from_syscall(const uint64_t *arguments, struct tk_regs *regs)
{
	for (unsigned i = 0; i < 6; i++)
		tk_regs_set(regs, i, arguments[i]);
}

TK_SIGSAFE void tk_cpu_frame_pointer_row(struct tk_row *out)
{
	*out = (struct tk_row){.cfa_register = FP, .cfa_operand = 16};
	tk_row_set(out, FP, TK_COLUMN_AT_OFFSET, -16);
	tk_row_set(out, LR, TK_COLUMN_AT_OFFSET, -8);
}

// Python's trampolines keep frame pointers here. V8's stubs leave their callers in the link
// register, which cannot be told from an old one.
TK_SIGSAFE bool tk_cpu_is_trampoline(const struct tk_window *code)
{
	return false;
}

TK_SIGSAFE bool tk_cpu_runtime_row(struct tk_stack_reader *stack, const struct tk_regs *regs,
				   bool foreign, struct tk_row *out)
{
	return false;
}

// 0, which is no instruction, if there is none.
TK_SIGSAFE static uint32_t fetch(const struct tk_window *text, uint64_t address)
{
	uint32_t word = 0;
	if (address % 4 == 0 && tk_window_holds(text, address, 4))
		__builtin_memcpy(&word, text->bytes + (address - text->start), 4);
	return word;
}

TK_INLINE uint32_t field(uint32_t word, unsigned low, unsigned count)
{
	return word >> low & ((1U << count) - 1);
}

TK_INLINE int64_t signed_field(uint32_t word, unsigned low, unsigned count)
{
	return (int64_t)(field(word, low, count) ^ 1U << (count - 1)) - (INT64_C(1) << (count - 1));
}

// mov x8, #SYS_rt_sigreturn; svc #0
TK_SIGSAFE static bool is_signal_return(const struct tk_window *text, uint64_t address)
{
	return fetch(text, address) == 0xd2801168 && fetch(text, address + 4) == SVC;
}

// glibc's __startcontext: mov x0, x19; cbnz x0, setcontext; b exit
TK_SIGSAFE static bool is_coroutine_start(const struct tk_window *text, uint64_t address)
{
	if (fetch(text, address - 4) >> 26 == 0x25) // bl
		return false;
	address += fetch(text, address) == BTI_C || fetch(text, address) == NOP ? 4 : 0;
	return fetch(text, address) == 0xaa1303e0 &&
	       (fetch(text, address + 4) & 0xff00001f) == 0xb5000000 &&
	       fetch(text, address + 8) >> 26 == 5;
}

// A signal's frame is a siginfo_t, and then the context.
TK_SIGSAFE static void make_signal_row(struct tk_row *row)
{
	*row = (struct tk_row){.cfa_register = SP, .signal = true};
	for (unsigned i = 0; i < TK_COLUMNS; i++)
		tk_row_set(row, i, TK_COLUMN_AT_OFFSET,
			   (int64_t)(sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs)) +
				   8L * i);
}

TK_SIGSAFE bool tk_cpu_known_row(const struct tk_window *text, uint64_t function,
				 const struct tk_regs *regs, struct tk_row *out)
{
	if (is_signal_return(text, regs->pc) ||
	    (!regs->after_call && is_signal_return(text, regs->pc - 4))) {
		make_signal_row(out);
		return true;
	}
	// The lazy binder's first instruction, before "stp x8, x9, [sp, #-208]!". See
	// tk_cpu_mend_row().
	if (regs->pc == function && fetch(text, function + 4) == 0xa9b327e8) {
		*out = (struct tk_row){.cfa_register = SP, .cfa_operand = 16};
		return true;
	}
	// __startcontext's table covers it, but not the byte before it, which is where a return
	// address is looked up.
	if (!regs->after_call || !is_coroutine_start(text, regs->pc))
		return false;
	*out = (struct tk_row){.cfa_register = SP};
	tk_row_set(out, LR, TK_COLUMN_UNDEFINED, 0);
	return true;
}

TK_SIGSAFE uint64_t tk_cpu_resumed_context(const struct tk_window *text, const struct tk_regs *regs)
{
	return 0;
}

// The lazy binder's table leaves out the two words that the PLT has pushed, and so has the return
// address above its own frame.
TK_SIGSAFE void tk_cpu_mend_row(struct tk_row *row)
{
	if (row->cfa_register != SP || row->kind[LR] != TK_COLUMN_AT_OFFSET ||
	    row->operand[LR] != 8)
		return;
	row->cfa_operand += 16;
	for (unsigned i = 0; i < TK_COLUMNS; i++)
		if (row->kind[i] == TK_COLUMN_AT_OFFSET)
			tk_row_set(row, i, TK_COLUMN_AT_OFFSET, (int64_t)row->operand[i] - 16);
}

enum flow {
	GOES_ON,
	STOPS,
	CALLS,
	CALLS_REGISTER,
	JUMPS,
	JUMPS_REGISTER,
	BRANCHES,
	RETURNS,
};

// The forms that authenticate their pointers count as the plain ones.
TK_SIGSAFE static enum flow decode_flow(uint32_t word, int64_t *distance)
{
	if ((word & 0x7c000000) == 0x14000000) { // b, bl
		*distance = 4 * signed_field(word, 0, 26);
		return word >> 31 ? CALLS : JUMPS;
	}
	if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) { // b.cond, cbz
		*distance = 4 * signed_field(word, 5, 19);
		return BRANCHES;
	}
	if ((word & 0x7e000000) == 0x36000000) { // tbz
		*distance = 4 * signed_field(word, 5, 14);
		return BRANCHES;
	}
	if ((word & 0xfe1f0000) == 0xd61f0000) {
		unsigned kind = field(word, 21, 3);
		return kind == 0   ? JUMPS_REGISTER
		       : kind == 1 ? CALLS_REGISTER
		       : kind == 2 ? RETURNS
				   : STOPS;
	}
	return word >> 16 == 0 || (word & 0xffe0001f) == 0xd4200000 ? STOPS : GOES_ON; // udf, brk
}

TK_SIGSAFE bool tk_cpu_follows_call(const struct tk_window *text, uint64_t address,
				    struct tk_call_target *out)
{
	int64_t distance = 0;
	enum flow flow = decode_flow(fetch(text, address - 4), &distance);
	*out = (struct tk_call_target){.callee = flow == CALLS ? address - 4 + (uint64_t)distance
							       : 0};
	return flow == CALLS || flow == CALLS_REGISTER;
}

// adrp x16, page; ldr x17, [x16, #offset]
TK_SIGSAFE uint64_t tk_cpu_stub_pointer(const struct tk_window *text, uint64_t address)
{
	address += fetch(text, address) == BTI_C ? 4 : 0;
	uint32_t page = fetch(text, address), load = fetch(text, address + 4);
	if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return 0;
	int64_t pages = 4 * signed_field(page, 5, 19) + field(page, 29, 2);
	return (address & ~UINT64_C(0xfff)) + (uint64_t)(pages * 4096) + 8UL * field(load, 10, 12);
}

// On AArch64, tables base the CFA on the frame pointer only if the frame's size varies.
TK_SIGSAFE enum tk_frame_size tk_cpu_measure_frame(const struct tk_window *text, uint64_t start,
						   uint64_t end, uint64_t pc, uint64_t *depth)
{
	*depth = 0;
	return TK_FRAME_VARIES;
}

// Inferring a row. The code is executed symbolically, with each value as an offset from the initial
// sp, frame pointer or link register.

enum origin {
	LOST,
	FIRST_SP,
	FIRST_FP,
	FIRST_LR,
};

struct value {
	int32_t offset;
	uint8_t origin;
	bool loaded; // It is what lay at that address.
};

// Of the frame pointer and the link register, in that order.
struct path {
	uint64_t pc;
	struct value sp;
	struct value held[2];
	struct value slot[2]; // Where this path has stored it.
	struct value stored[2];
	// The last register that was given a constant, plus one, as it is for the size of a large
	// frame.
	uint8_t constant_in;
	uint32_t constant;
};

TK_INLINE struct value moved(struct value value, int64_t amount)
{
	int64_t offset = value.offset + amount;
	bool known = !value.loaded && offset == (int32_t)offset;
	return (struct value){(int32_t)offset, known ? value.origin : LOST};
}

TK_INLINE struct value read_base(const struct path *path, unsigned number)
{
	return number == SP ? path->sp : number == FP ? path->held[0] : (struct value){0};
}

TK_SIGSAFE static void transfer(struct path *path, unsigned number, struct value address,
				bool loads)
{
	if (number != FP && number != LR)
		return;
	unsigned i = number - FP;
	if (!loads) {
		path->slot[i] = address;
		path->stored[i] = path->held[i];
	} else if (address.origin && address.origin == path->slot[i].origin &&
		   address.offset == path->slot[i].offset) {
		path->held[i] = path->stored[i];
	} else {
		path->held[i] = (struct value){address.offset, address.origin, true};
	}
}

// ldp, stp, ldr and str, of 64-bit and vector registers, with an immediate offset.
TK_SIGSAFE static void track_memory(struct path *path, uint32_t word)
{
	bool pair = (word & 0x3a000000) == 0x28000000, vector = field(word, 26, 1);
	bool scaled = (word & 0x3b000000) == 0x39000000;
	if (!pair && !scaled && (word & 0x3b200000) != 0x38000000)
		return;
	unsigned size = field(word, 30, 2), base = field(word, 5, 5);
	unsigned mode = pair ? field(word, 23, 2) : scaled ? 0 : field(word, 10, 2);
	int64_t offset = pair     ? signed_field(word, 15, 7) * (4 << (vector ? size : size / 2))
			 : scaled ? field(word, 10, 12) << size
				  : signed_field(word, 12, 9);
	struct value before = read_base(path, base), after = moved(before, offset);
	struct value address = mode == 1 ? before : after;
	if (!vector && size == (pair ? 2U : 3U)) {
		transfer(path, field(word, 0, 5), address, field(word, 22, 1));
		if (pair)
			transfer(path, field(word, 10, 5), moved(address, 8), field(word, 22, 1));
	}
	if (mode % 2 && base == SP)
		path->sp = after;
}

// mov and movk, into the scratch registers that compilers use for it.
TK_SIGSAFE static void track_constant(struct path *path, uint32_t word)
{
	unsigned number = field(word, 0, 5);
	if (((word & 0xffc00000) != 0xd2800000 && (word & 0xffe00000) != 0xf2a00000) ||
	    number < 9 || number > 17)
		return;
	uint32_t kept = field(word, 29, 1) ? path->constant : 0;
	path->constant = kept | field(word, 5, 16) << 16 * field(word, 21, 1);
	path->constant_in = (uint8_t)(number + 1);
}

// add and sub, of which mov to or from sp is one.
TK_SIGSAFE static void track_arithmetic(struct path *path, uint32_t word)
{
	struct value result = {0};
	if ((word & 0xbf800000) == 0x91000000) {
		int64_t amount = (int64_t)field(word, 10, 12) << 12 * field(word, 22, 1);
		result = moved(read_base(path, field(word, 5, 5)),
			       field(word, 30, 1) ? -amount : amount);
	} else if ((word & 0xbfe0fc00) == 0x8b206000 &&
		   field(word, 16, 5) + 1 == path->constant_in) {
		int64_t amount = path->constant;
		result = moved(read_base(path, field(word, 5, 5)),
			       field(word, 30, 1) ? -amount : amount);
	} else if ((word & 0xbfe00000) != 0x8b200000 && (word & 0xff800000) != 0x92000000 &&
		   (word & 0xffe0f800) != 0x04205000) { // By a register, and, addvl.
		return;
	}
	if (field(word, 0, 5) == SP)
		path->sp = result;
	else if (field(word, 0, 5) == FP)
		path->held[0] = result;
}

struct search {
	const struct tk_window *text;
	struct path pending[8];
	uint32_t visited[48]; // The low halves of the targets of jumps.
	unsigned pending_count;
	unsigned visited_count;
	unsigned budget;
};

TK_SIGSAFE static bool is_new(struct search *search, uint64_t address)
{
	unsigned i = 0;
	while (i < search->visited_count && search->visited[i] != (uint32_t)address)
		i++;
	bool fresh = i == search->visited_count && i < TK_COUNT(search->visited);
	if (fresh)
		search->visited[search->visited_count++] = (uint32_t)address;
	return fresh;
}

// Runs a path to its end, and leaves the branches that it passes for later.
TK_SIGSAFE static enum tk_inference run_path(struct search *search, struct path *path)
{
	for (; search->budget; search->budget--, path->pc += 4) {
		uint32_t word = fetch(search->text, path->pc);
		int64_t distance = 0;
		enum flow flow = decode_flow(word, &distance);
		uint64_t target = path->pc + (uint64_t)distance;
		if (flow == GOES_ON) {
			track_memory(path, word);
			track_constant(path, word);
			track_arithmetic(path, word);
		} else if (flow == CALLS || flow == CALLS_REGISTER) {
			path->held[1] = (struct value){0};
			path->constant_in = 0;
		} else if (flow == BRANCHES) {
			if (search->pending_count == TK_COUNT(search->pending) ||
			    !is_new(search, target))
				continue;
			search->pending[search->pending_count] = *path;
			search->pending[search->pending_count++].pc = target;
		} else if (flow == JUMPS && is_new(search, target)) {
			path->pc = target - 4;
		} else if (flow == JUMPS_REGISTER) {
			// Stubs and tail calls jump through these two. The PLT's first stub leaves
			// two words for the lazy binder to pop.
			if (fetch(search->text, path->pc - 16) == 0xa9bf7bf0)
				path->sp = moved(path->sp, 16);
			return field(word, 5, 5) / 2 == 8 ? TK_INFERRED_RETURN : TK_INFERRED_MAYBE;
		} else {
			return flow == RETURNS ? TK_INFERRED_RETURN : TK_INFERRED_NOTHING;
		}
	}
	return TK_INFERRED_NOTHING;
}

// Makes the row of a path that is about to return.
TK_SIGSAFE static bool make_path_row(const struct path *path, struct tk_row *out)
{
	struct value cfa = path->sp;
	if (!cfa.origin || cfa.loaded || cfa.offset < 0)
		return false;
	struct tk_row row = {.cfa_register = cfa.origin == FIRST_SP ? SP : FP,
			     .cfa_operand = cfa.offset};
	for (unsigned i = 0; i < 2; i++) {
		struct value value = path->held[i];
		if (value.loaded && value.origin == cfa.origin && value.offset < cfa.offset)
			tk_row_set(&row, FP + i, TK_COLUMN_AT_OFFSET,
				   (int64_t)value.offset - cfa.offset);
		else if (value.loaded || value.origin != FIRST_FP + i || value.offset)
			return false;
	}
	*out = row;
	return true;
}

TK_SIGSAFE enum tk_inference tk_cpu_infer_row(const struct tk_window *text,
					      const struct tk_regs *regs, struct tk_row *out)
{
	struct search search = {.text = text, .budget = 1024, .pending_count = 1};
	search.pending[0] = (struct path){
		.pc = regs->pc,
		.sp.origin = FIRST_SP,
		.held = {{.origin = FIRST_FP}, {.origin = regs->after_call ? LOST : FIRST_LR}},
	};
	for (uint64_t back = 32; !regs->after_call && back; back -= 4)
		track_constant(&search.pending[0], fetch(text, regs->pc - back));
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
