// Walks V8's frames: interpreted, baseline and optimised JavaScript, and its builtins.
//
// Every frame has a frame pointer. The work is at the top of the stack, where a function may have
// no frame yet or none any more, and where most builtins make none at all.
#include "runtimes/v8/cpu.h"
#include "runtimes/v8/frame_cache.h"
#include "runtimes/v8/functions.h"
#include "runtimes/v8/positions.h"

enum {
	ENTRY_FRAME_TYPE = 1,
	CONSTRUCT_ENTRY_FRAME_TYPE = 2,
	MAX_PROLOGUE_BYTES = 160,
	MAX_EPILOGUE_BYTES = 32,
	COPY_SLACK_BYTES = 4 * TK_V8_PAGE_BYTES,
	// A builtin that has no frame may have pushed this many words after its return address.
	MAX_PUSHED_WORDS = 20,
};

struct v8_walk {
	struct tk_runtime_walk part;
	struct tk_v8_heap heap; // Valid within a step.
	struct tk_v8_code_hints *hints;
	bool is_inside; // `at` is ahead of the unwinder.
	unsigned steps;
	struct tk_frame_regs at; // The next frame. Its `pc` is 0 if only the frame is known.
	// What the last step found, innermost first.
	uint64_t sp;
	unsigned count;
	unsigned given;
	bool has_unknown;
	uint64_t frame_keys[TK_MAX_INLINED];
	struct tk_v8_frame_cache cache;
};

_Static_assert(sizeof(struct v8_walk) <= TK_RUNTIME_WALK_BYTES, "the walk's state is too large");
_Static_assert(sizeof(struct tk_v8_code_hints) <= TK_RUNTIME_THREAD_WORDS * sizeof(uint64_t),
	       "a thread's state is too large");

TK_INLINE uint64_t stack_word(struct v8_walk *walk, uint64_t address)
{
	uint64_t word;
	return address >= walk->at.sp && tk_stack_read(&walk->part.walk->stack, address, &word)
		       ? word
		       : 0;
}

TK_SIGSAFE static struct tk_v8_frame read_frame(struct v8_walk *walk)
{
	uint64_t fp = walk->at.fp;
	if (fp < walk->at.sp)
		return (struct tk_v8_frame){0};
	return (struct tk_v8_frame){.context = stack_word(walk, fp - 8),
				    .function = stack_word(walk, fp - 16),
				    .bytecode = stack_word(walk, fp - 32),
				    .bytecode_offset = stack_word(walk, fp - 40),
				    .feedback = stack_word(walk, fp - 48)};
}

TK_INLINE uint64_t shared_of_frame(struct v8_walk *walk, const struct tk_v8_frame *frame)
{
	return frame->context % 2 ? tk_v8_shared_of_function(&walk->heap, frame->function) : 0;
}

// A register of the interrupted instruction, or 0 once the walk has left that behind.
TK_INLINE uint64_t live_register(const struct v8_walk *walk, unsigned number, unsigned most_steps)
{
	const struct tk_regs *regs = walk->part.thread->regs;
	return walk->steps <= most_steps && !regs->after_call && tk_regs_has(regs, number)
		       ? regs->value[number]
		       : 0;
}

TK_SIGSAFE static struct tk_v8_code find_code(struct v8_walk *walk, uint64_t address)
{
	struct tk_v8 *v8 = (struct tk_v8 *)walk->part.runtime;
	const struct tk_runtime_binary *binary = &v8->runtime.binary;
	if (tk_v8_is_builtin(v8, address))
		return (struct tk_v8_code){TK_V8_BUILTIN, address};
	if (address >= binary->start && address < binary->end)
		return (struct tk_v8_code){TK_V8_NOT_ITS_CODE};
	struct tk_walk *native = walk->part.walk;
	native->module = native->stack.target->find_module(native->stack.target, address);
	// V8 may make its copy of the builtins by mapping that part of its file again.
	uint64_t size = native->module ? native->module->end - native->module->start : 0;
	uint64_t builtins_size = v8->builtins_end - v8->builtins_start;
	if (size &&
	    (size > builtins_size + COPY_SLACK_BYTES || size + COPY_SLACK_BYTES < builtins_size))
		return (struct tk_v8_code){TK_V8_NOT_ITS_CODE};
	return tk_v8_find_code(&walk->heap, walk->hints, address);
}

// The code that `word` returns to, if it is a return address.
TK_SIGSAFE static struct tk_v8_code find_caller(struct v8_walk *walk, uint64_t word)
{
	uint8_t before[8];
	bool is_plausible = (uint32_t)word && word >> 16 && !(word >> TK_ADDRESS_BITS) &&
			    !tk_window_holds(&walk->part.walk->stack.window, word, 1);
	if (is_plausible && tk_v8_read(&walk->heap, word - sizeof before, before, sizeof before) &&
	    tk_v8_follows_call(before))
		return find_code(walk, word - 1);
	return (struct tk_v8_code){TK_V8_NOT_ITS_CODE};
}

TK_INLINE bool is_javascript(const struct tk_v8_code *code)
{
	return code->kind == TK_V8_BASELINE || code->kind == TK_V8_OPTIMISED;
}

// Baseline code has a builtin make its frame.
TK_SIGSAFE static bool is_in_baseline_prologue(struct v8_walk *walk, const struct tk_v8_code *code)
{
	struct tk_v8_heap *heap = &walk->heap;
	uint64_t offset = code->address - code->start;
	return code->kind == TK_V8_BASELINE && offset < MAX_PROLOGUE_BYTES &&
	       offset <
		       tk_v8_baseline_prologue_size(
			       heap, tk_v8_field(heap, code->object, heap->layout->code_positions));
}

TK_SIGSAFE static bool may_return_to(struct v8_walk *walk, uint64_t word, uint64_t frame_shared)
{
	struct tk_v8_code code = find_caller(walk, word);
	// A frame's unused slots may hold old return addresses.
	if (is_javascript(&code) && frame_shared)
		return tk_v8_code_is_of(&walk->heap, &code, frame_shared) ||
		       is_in_baseline_prologue(walk, &code);
	return code.kind != TK_V8_NOT_ITS_CODE;
}

TK_INLINE bool return_to(struct v8_walk *walk, uint64_t pc, uint64_t sp)
{
	walk->at.pc = tk_strip_signature(pc);
	walk->at.after_call = true;
	walk->at.sp = sp;
	return true;
}

// Moves to the caller of code that has no frame, if its return address is among the top `words`.
TK_SIGSAFE static bool leave_frameless(struct v8_walk *walk, uint64_t frame_shared, unsigned words)
{
	uint64_t sp = walk->at.sp, link = live_register(walk, TK_V8_REG_RETURN, 0);
	if (!TK_V8_CALL_PUSHES && may_return_to(walk, tk_strip_signature(link), frame_shared))
		return return_to(walk, link, sp);
	for (uint64_t slot = sp; slot < sp + 8 * (uint64_t)words && slot + 8 < walk->at.fp;
	     slot += 8)
		if (may_return_to(walk, stack_word(walk, slot), frame_shared))
			return return_to(walk, stack_word(walk, slot), slot + 8);
	return TK_V8_CALL_PUSHES && may_return_to(walk, link, frame_shared) &&
	       return_to(walk, link, sp);
}

TK_SIGSAFE static bool leave_frame(struct v8_walk *walk, uint64_t context)
{
	uint64_t fp = walk->at.fp, pc = stack_word(walk, fp + 8);
	if (fp < walk->at.sp || fp % 8 || !pc)
		return false;
	bool is_entry = context == 2 * (uint64_t)ENTRY_FRAME_TYPE ||
			context == 2 * (uint64_t)CONSTRUCT_ENTRY_FRAME_TYPE;
	walk->at.fp = stack_word(walk, fp);
	return return_to(walk, pc, fp + (is_entry ? TK_V8_ENTRY_FRAME_TOP : 16));
}

// For a state in which the instructions tell where the return address is.
TK_SIGSAFE static bool leave_by_state(struct v8_walk *walk, enum tk_v8_frame_state state)
{
	uint64_t sp = walk->at.sp;
	bool in_register = state == TK_V8_NO_FRAME && !TK_V8_CALL_PUSHES;
	uint64_t slot = state == TK_V8_PUSHED_FP ? sp + 8 : sp;
	uint64_t pc =
		in_register ? live_register(walk, TK_V8_REG_RETURN, 0) : stack_word(walk, slot);
	return pc && return_to(walk, pc, in_register ? sp : slot + 8);
}

TK_SIGSAFE static enum tk_v8_frame_state find_state(struct v8_walk *walk,
						    const struct tk_v8_code *code)
{
	uint8_t bytes[MAX_PROLOGUE_BYTES + 4];
	if (walk->at.after_call || !tk_v8_read(&walk->heap, code->address - MAX_EPILOGUE_BYTES,
					       bytes, MAX_EPILOGUE_BYTES + 4))
		return TK_V8_IN_FRAME;
	enum tk_v8_frame_state state =
		tk_v8_state_at(bytes + MAX_EPILOGUE_BYTES, MAX_EPILOGUE_BYTES);
	uint64_t offset = code->address - code->start;
	if (state != TK_V8_IN_FRAME || code->kind != TK_V8_OPTIMISED ||
	    offset >= MAX_PROLOGUE_BYTES ||
	    !tk_v8_read(&walk->heap, code->start, bytes, sizeof bytes))
		return state;
	for (uint64_t i = 0; i < MAX_PROLOGUE_BYTES; i++)
		if (!__builtin_memcmp(bytes + i, TK_V8_ENTER, 4))
			return offset <= i ? TK_V8_NO_FRAME : TK_V8_IN_FRAME;
	return TK_V8_IN_FRAME;
}

TK_INLINE void put(struct v8_walk *walk, uint64_t code)
{
	walk->frame_keys[walk->count++] = code;
}

TK_SIGSAFE static void put_name(struct v8_walk *walk, enum tk_name_kind kind, const char *text)
{
	uint32_t name = tk_names_add_plain(walk->part.runtime->names, kind, text,
					   kind == TK_NAME_STUB ? "[v8]" : "");
	put(walk, tk_managed_key(name, 0, 0));
}

// Returns whether there was a code.
TK_SIGSAFE static bool put_function(struct v8_walk *walk, uint64_t code)
{
	walk->has_unknown |= !code;
	if (code)
		put(walk, code);
	else
		put_name(walk, TK_NAME_SYNTHETIC, "(unknown JavaScript function)");
	return code;
}

TK_SIGSAFE static void put_stub(struct v8_walk *walk, const struct tk_v8_code *code)
{
	if (code->kind == TK_V8_BUILTIN)
		put(walk, code->address + walk->part.runtime->binary.key_offset);
	else if (code->kind == TK_V8_REGEXP)
		put_name(walk, TK_NAME_STUB, "(regular expression)");
	else if (code->kind == TK_V8_STUB)
		put_name(walk, TK_NAME_STUB, "(V8 stub)");
}

// A debugger or the coverage counter runs a copy of the bytecode, which has no owner.
TK_SIGSAFE static uint64_t owner_of(struct v8_walk *walk, uint64_t bytecode,
				    const struct tk_v8_frame *frame)
{
	uint64_t shared = tk_v8_owner_of_bytecode(&walk->heap, bytecode, frame);
	return shared || walk->part.thread->has_moved_on ? shared : shared_of_frame(walk, frame);
}

TK_INLINE bool has_bytecode_slots(const struct tk_v8_frame *frame)
{
	return frame->context % 2 && tk_v8_is_object(frame->bytecode) &&
	       tk_v8_smi(frame->bytecode_offset) > 0 && !(uint32_t)frame->bytecode_offset;
}

TK_INLINE bool is_interpreted(struct v8_walk *walk, const struct tk_v8_frame *frame)
{
	return has_bytecode_slots(frame) &&
	       tk_v8_type(&walk->heap, frame->bytecode) == walk->heap.layout->type.bytecode;
}

// The interpreter keeps its offset in a register, and writes it to the frame only before a call.
TK_SIGSAFE static bool put_interpreted(struct v8_walk *walk, const struct tk_v8_frame *frame)
{
	struct tk_v8_heap *heap = &walk->heap;
	uint64_t bias = (uint64_t)heap->layout->bytecode_data - 1;
	uint64_t offset = (frame->bytecode_offset >> 32) - bias;
	uint64_t live = live_register(walk, TK_V8_REG_BYTECODE_OFFSET, 1) - bias;
	if (live_register(walk, TK_V8_REG_BYTECODE, 1) == frame->bytecode &&
	    live < tk_v8_field(heap, frame->bytecode, TK_V8_ARRAY_LENGTH) >> 32)
		offset = live;
	return put_function(walk,
			    tk_v8_interpreted_key(heap, owner_of(walk, frame->bytecode, frame),
						  frame->bytecode, (int32_t)offset));
}

// These two take a step, and set `is_named` if it was over a whole frame of a known function.

TK_SIGSAFE static bool step_compiled(struct v8_walk *walk, const struct tk_v8_code *code,
				     struct tk_v8_frame *frame, bool *is_named)
{
	struct tk_v8_heap *heap = &walk->heap;
	enum tk_v8_frame_state state = find_state(walk, code);
	if (is_in_baseline_prologue(walk, code) &&
	    (!TK_V8_CALL_PUSHES || find_caller(walk, stack_word(walk, walk->at.sp)).kind) &&
	    (TK_V8_CALL_PUSHES || !tk_v8_code_is_of(heap, code, shared_of_frame(walk, frame))))
		state = TK_V8_NO_FRAME;
	if (state == TK_V8_MAYBE_LEFT && tk_v8_code_is_of(heap, code, shared_of_frame(walk, frame)))
		state = TK_V8_IN_FRAME;

	if (code->kind == TK_V8_OPTIMISED) {
		walk->count = tk_v8_optimised_keys(heap, code, walk->frame_keys);
		*is_named = walk->count || put_function(walk, 0);
	} else if (state == TK_V8_IN_FRAME) {
		*is_named = put_function(
			walk, tk_v8_baseline_key(heap, owner_of(walk, code->data, frame), code));
	} else {
		struct tk_v8_frame coming = {.function =
						     live_register(walk, TK_V8_REG_FUNCTION, 1)};
		uint64_t shared = tk_v8_owner_of_bytecode(heap, code->data, &coming);
		put_function(walk, tk_v8_baseline_key(heap, shared, code));
	}
	if (state == TK_V8_IN_FRAME)
		return leave_frame(walk, frame->context);
	*is_named = false;
	return (state == TK_V8_MAYBE_LEFT ? leave_frameless(walk, shared_of_frame(walk, frame), 1)
					  : leave_by_state(walk, state)) ||
	       return_to(walk, 0, walk->at.sp);
}

TK_SIGSAFE static bool step_stub(struct v8_walk *walk, const struct tk_v8_code *code,
				 const struct tk_v8_frame *frame, bool *is_named)
{
	bool interprets = code->kind != TK_V8_REGEXP && is_interpreted(walk, frame);
	// The interpreter's trampoline is in every frame of its own, and would say nothing.
	if (interprets && walk->at.after_call && walk->at.pc) {
		*is_named = put_interpreted(walk, frame);
		return leave_frame(walk, frame->context);
	}
	put_stub(walk, code);
	enum tk_v8_frame_state state = find_state(walk, code);
	if (state == TK_V8_NO_FRAME || state == TK_V8_PUSHED_FP)
		return leave_by_state(walk, state);
	uint64_t shared = code->kind == TK_V8_REGEXP ? 0 : shared_of_frame(walk, frame);
	bool is_from_script = tk_v8_is_from_script(&walk->heap, shared);
	// If the stack is a copy, the closure may be gone, and the bytecode too.
	bool is_closure_gone = !shared && frame->context % 2 && code->kind != TK_V8_REGEXP &&
			       walk->part.thread->has_moved_on;
	bool was_interpreted = is_closure_gone && has_bytecode_slots(frame);
	bool is_of_caller = interprets || is_from_script || was_interpreted;

	// The frame is not the builtin's, but that of a function which called it.
	bool may_be_frameless =
		walk->at.after_call ? is_from_script : is_of_caller || is_closure_gone;
	if (walk->at.pc && may_be_frameless && leave_frameless(walk, shared, MAX_PUSHED_WORDS))
		return true;
	if (interprets)
		put_interpreted(walk, frame);
	else if (is_of_caller)
		put_function(walk, tk_v8_key_without_line(&walk->heap, shared));
	return leave_frame(walk, frame->context);
}

// What tells a whole frame from others, or 0.
TK_SIGSAFE static uint64_t key_of_frame(const struct v8_walk *walk, const struct tk_v8_frame *frame)
{
	if (!walk->at.pc || frame->context % 2 == 0)
		return 0;
	// An interpreted frame's place is in these slots. In other frames they only cause misses.
	uint64_t place = has_bytecode_slots(frame)
				 ? tk_hash_add(frame->bytecode, frame->bytecode_offset)
				 : 0;
	return tk_v8_key(TK_V8_CACHED_FRAME, 2 * walk->at.pc + walk->at.after_call, place);
}

TK_INLINE bool recall_frame(struct v8_walk *walk, uint64_t key, bool however_old)
{
	unsigned count =
		key ? tk_v8_frame_cache_get(&walk->cache, key, however_old, walk->frame_keys) : 0;
	walk->count = count ? count : walk->count;
	return count;
}

enum outcome {
	STEPPED,
	NATIVE,
	LOST,
};

// Whether the frame's code has been freed since the stack was copied. Other code may be in its
// place.
TK_SIGSAFE static bool has_code_gone(struct v8_walk *walk, const struct tk_v8_code *code,
				     const struct tk_v8_frame *frame)
{
	if (!walk->part.thread->has_moved_on || code->kind == TK_V8_BUILTIN ||
	    frame->context % 2 == 0)
		return false;
	if (!code->kind)
		return !walk->part.walk->module;
	if (walk->at.after_call)
		return !find_caller(walk, walk->at.pc).kind;
	uint64_t shared = shared_of_frame(walk, frame);
	return is_javascript(code) && shared && !tk_v8_code_is_of(&walk->heap, code, shared) &&
	       find_state(walk, code) == TK_V8_IN_FRAME && !is_in_baseline_prologue(walk, code);
}

TK_SIGSAFE static enum outcome step_without_code(struct v8_walk *walk, uint64_t key,
						 const struct tk_v8_code *found,
						 const struct tk_v8_frame *frame)
{
	if (!recall_frame(walk, key, true)) {
		// If the code and the closure disagree, either may be the one that was replaced.
		uint64_t shared =
			found->kind && !walk->at.after_call ? 0 : shared_of_frame(walk, frame);
		uint64_t code = tk_v8_key_without_line(&walk->heap, shared);
		if (!code && !found->kind)
			return NATIVE;
		put_function(walk, code);
	}
	return leave_frame(walk, frame->context) ? STEPPED : LOST;
}

TK_SIGSAFE static enum outcome step(struct v8_walk *walk)
{
	struct tk_v8 *v8 = walk->heap.v8;
	struct tk_v8_frame frame = read_frame(walk);
	uint64_t key = key_of_frame(walk, &frame);
	walk->sp = walk->at.sp;
	walk->given = 0;
	walk->count = 0;
	walk->has_unknown = false;
	if (walk->steps >= 2 && recall_frame(walk, key, false))
		return leave_frame(walk, frame.context) ? STEPPED : LOST;

	struct tk_v8_code code = {TK_V8_NOT_ITS_CODE};
	if (walk->at.pc) {
		// WebAssembly is in no heap, and the unwinder follows its frame pointers.
		uint64_t address = walk->at.pc - walk->at.after_call;
		if (frame.context == 2 * (uint64_t)v8->layout.wasm_frame_type &&
		    !tk_v8_is_builtin(v8, address) &&
		    !tk_v8_is_builtin(v8, address + walk->hints->builtins_shift))
			return NATIVE;
		code = find_code(walk, address);
		if (has_code_gone(walk, &code, &frame))
			return step_without_code(walk, key, &code, &frame);
		if (!code.kind)
			return NATIVE;
	}
	bool is_named = false;
	bool has_caller = is_javascript(&code) ? step_compiled(walk, &code, &frame, &is_named)
					       : step_stub(walk, &code, &frame, &is_named);
	if (walk->has_unknown)
		recall_frame(walk, key, true);
	// Near the top, the interpreter's place may have come from its registers.
	if (key && is_named && (walk->steps >= 2 || is_javascript(&code)))
		tk_v8_frame_cache_put(&walk->cache, key, walk->frame_keys, walk->count);
	return has_caller ? STEPPED : LOST;
}

TK_INLINE bool is_plainly_native(const struct v8_walk *walk, uint64_t pc)
{
	const struct tk_v8 *v8 = (const struct tk_v8 *)walk->part.runtime;
	return pc > v8->runtime.binary.start && pc < v8->runtime.binary.end &&
	       !tk_v8_is_builtin(v8, pc);
}

TK_SIGSAFE static bool next(struct tk_runtime_walk *part)
{
	struct v8_walk *walk = (struct v8_walk *)part;
	struct tk_walk *native = part->walk;
	while (walk->given == walk->count) {
		if (!walk->is_inside)
			walk->at = native->next;
		enum outcome outcome = NATIVE;
		if (!native->end && !is_plainly_native(walk, walk->at.pc) &&
		    (walk->at.pc || walk->is_inside)) {
			tk_v8_heap_enter(&walk->heap, (struct tk_v8 *)part->runtime,
					 part->thread->tid);
			outcome = step(walk);
			tk_v8_heap_leave(&walk->heap);
			native->quick_size = 0; // The step may have moved its window on the stack.
		}
		walk->steps += outcome == NATIVE ? 2 : 1;
		if (outcome == NATIVE) {
			if (walk->is_inside)
				tk_walk_resume(native, walk->at.pc, walk->at.sp, walk->at.fp);
			walk->is_inside = false;
			return tk_runtime_walk_inner(part);
		}
		walk->is_inside = outcome == STEPPED;
		if (outcome == LOST)
			native->end = TK_WALK_NO_RULE;
	}
	native->sp = walk->sp + walk->given;
	native->frame_key = walk->frame_keys[walk->given++];
	native->cfa = walk->given < walk->count ? native->sp + 1
		      : native->end             ? UINT64_MAX
						: walk->at.sp;
	native->foreign = false;
	return true;
}

TK_SIGSAFE static bool start(struct tk_runtime_walk *part)
{
	struct v8_walk *walk = (struct v8_walk *)part;
	walk->hints = (struct tk_v8_code_hints *)part->kept;
	walk->hints->walks++;
	walk->is_inside = false;
	walk->steps = walk->count = walk->given = 0;
	tk_v8_frame_cache_start(&walk->cache, (struct tk_v8 *)part->runtime, part->thread->now_ns);
	return true;
}

TK_SIGSAFE static enum tk_runtime_state open_v8(struct tk_runtime *runtime)
{
	struct tk_v8 *v8 = (struct tk_v8 *)runtime;
	// A child of fork may have called exec since it was sampled.
	if (!tk_runtime_symbol(runtime, runtime->kind->symbol))
		return TK_RUNTIME_LATER;
	if (!tk_v8_read_layout(v8))
		return TK_RUNTIME_UNSUPPORTED;
	if (tk_v8_find_builtins(v8))
		return TK_RUNTIME_READY;
	tk_runtime_append(runtime->problem, sizeof runtime->problem,
			  "its builtins were not found in its binary");
	return TK_RUNTIME_UNSUPPORTED;
}

const struct tk_runtime_kind tk_runtime_v8 = {
	.name = "V8",
	.language = "JavaScript",
	.symbol = "_ZN2v88internal7Version6major_E",
	.file_prefix = "libnode",
	.size = sizeof(struct tk_v8),
	.is_script = true,
	.open = open_v8,
	.start = start,
	.next = next,
};
