// Each group of Python frames follows the native frame of the interpreter that runs it, so in a
// stack it lies just outside that frame. From 3.11 the group has an address within that frame.
// Before, each call of _PyEval_EvalFrameDefault has one Python frame.
#include "runtimes/python/walk.h"

#include "runtimes/python/cpu.h"
#include "runtimes/python/frames.h"
#include "runtimes/python/snapshot.h"
#include "unwind/fde.h"

enum source {
	NOT_LOOKED_FOR, // Nothing is read for a thread that is outside the interpreter.
	LIVE,
	SNAPSHOT,
	NO_SNAPSHOT,
	NONE,
};

struct python_walk {
	struct tk_runtime_walk part;
	enum source source;
	uint64_t anchor; // Of the next group, or 0.
	bool in_group;
	bool flushes; // All the groups that are left are to be given at once.
	bool has_ended;
	bool gave_frame;
	uint32_t native_count;
	// With a snapshot of a later moment, native frames are left out up to the interpreter's
	// outermost. So many are still to be passed, with that one.
	uint32_t stale_frames;
	uint64_t sp; // Of the last frame.
	uint64_t cfa;
	size_t next_word;
	struct tk_python_frames frames;
};
_Static_assert(sizeof(struct python_walk) <= TK_RUNTIME_WALK_BYTES, "raise TK_RUNTIME_WALK_BYTES");

TK_INLINE struct tk_python *python_of(const struct python_walk *own)
{
	return (struct tk_python *)own->part.runtime;
}

TK_INLINE struct tk_python_kept *kept_of(const struct python_walk *own)
{
	return (struct tk_python_kept *)own->part.kept;
}

TK_INLINE bool is_in_python(const struct tk_python *python, const struct tk_walk *walk)
{
	const struct tk_runtime_binary *binary = &python->runtime.binary;
	return walk->frame_key - binary->key_offset - binary->start < binary->end - binary->start;
}

TK_SIGSAFE __attribute__((noinline)) static void find_cold_part(struct tk_python *python,
								const struct tk_walk *walk)
{
	struct tk_unwind_target *target = walk->stack.target;
	const struct tk_unwind_module *module = walk->module;
	if (!module || module->key_offset != python->runtime.binary.key_offset)
		return;
	if (target->load)
		target->load(target, module, python->cold_address, python->cold_address);
	struct tk_fde fde;
	bool found = tk_fde_find(module, python->cold_address, &fde);
	python->cold_start = found ? fde.start : 1;
	python->cold_end = found ? fde.end : 1;
}

TK_SIGSAFE static bool is_evaluator(struct tk_python *python, const struct tk_walk *walk)
{
	uint64_t address = walk->frame_key - python->runtime.binary.key_offset;
	if (address >= python->evaluator.start && address < python->evaluator.end)
		return true;
	if (TK_UNLIKELY(python->cold_address && !python->cold_end) && is_in_python(python, walk))
		find_cold_part(python, walk);
	return address < python->cold_end && address >= python->cold_start;
}

// The interpreter is nearly always called by Python's own native code.
TK_INLINE void pass_any_trampoline(struct python_walk *own, struct tk_walk *walk)
{
	struct tk_python *python = python_of(own);
	const struct tk_runtime_binary *binary = &python->runtime.binary;
	if (TK_UNLIKELY(walk->next.pc - binary->start >= binary->end - binary->start) &&
	    !walk->end && python->layout.minor >= 12)
		tk_python_skip_trampoline(
			&(struct tk_python_reader){python, python->runtime.memory}, walk);
}

// The frames of the interpreter that lie ahead of a walk.
struct evaluators {
	uint32_t count;
	uint32_t outermost; // How many steps lead to it.
	bool is_next;
	bool is_whole;
	bool has_all_anchors; // Of the snapshot.
};

// The index of a snapshot's first anchor from `index` on, or its count.
TK_INLINE size_t find_anchor(const struct tk_runtime_snapshot *snapshot, size_t index)
{
	while (index < snapshot->count && tk_frame_key_is_managed(snapshot->words[index]))
		index++;
	return index;
}

TK_SIGSAFE __attribute__((noinline)) static struct evaluators
count_evaluators(struct python_walk *own)
{
	const struct tk_runtime_snapshot none = {0};
	const struct tk_runtime_snapshot *snapshot = own->part.thread->snapshot ?: &none;
	size_t word = TK_PYTHON_SNAPSHOT_FRAMES;
	struct tk_walk *walk = own->part.walk, ahead = *walk;
	struct evaluators found = {0};
	for (uint32_t steps = 1; tk_walk_next(&ahead); steps++) {
		if (!is_in_python(python_of(own), &ahead))
			continue;
		bool has_anchor = word < snapshot->count &&
				  snapshot->words[word] - ahead.sp < ahead.cfa - ahead.sp;
		if (!has_anchor && !is_evaluator(python_of(own), &ahead))
			continue;
		word = has_anchor ? find_anchor(snapshot, word + 1) : word;
		found.count++;
		found.is_next |= steps == 1;
		found.outermost = steps;
		pass_any_trampoline(own, &ahead);
	}
	found.is_whole = ahead.end == TK_WALK_OUTERMOST;
	found.has_all_anchors = word >= snapshot->count;
	// The target's earlier answers have lapsed.
	walk->module = NULL;
	walk->quick_size = 0;
	walk->stack.window = (struct tk_window){0};
	return found;
}

// Whether the interpreter's own pointer into the bytecode, which is in a register or saved below
// `cfa`, is near this instruction. Then it is running the code object that holds it.
TK_SIGSAFE static bool is_running_at(const struct python_walk *own, uint64_t instruction,
				     uint64_t cfa)
{
	enum {
		REACH = 48,
		MAX_STACK_BYTES = 4096,
	};
	const struct tk_regs *regs = own->part.thread->regs;
	uint64_t low = instruction - REACH, word, sp = regs->value[TK_REG_SP];
	for (unsigned i = 0; i < TK_COUNT(regs->value); i++)
		if (tk_regs_has(regs, i) && regs->value[i] - low <= 2 * (uint64_t)REACH)
			return true;
	struct tk_stack_reader stack = {own->part.walk->stack.target};
	for (uint64_t at = sp; at < cfa && at - sp < MAX_STACK_BYTES; at += 8)
		if (tk_stack_read(&stack, at, &word) && word - low <= 2 * (uint64_t)REACH)
			return true;
	return false;
}

TK_INLINE uint64_t peek_word(const struct python_walk *own)
{
	const struct tk_runtime_snapshot *snapshot = own->part.thread->snapshot;
	return own->next_word < snapshot->count ? snapshot->words[own->next_word] : 0;
}

TK_SIGSAFE static void next_group(struct python_walk *own)
{
	if (own->source == SNAPSHOT) {
		own->anchor = peek_word(own);
		own->next_word++;
	} else {
		own->anchor = own->source == LIVE ? tk_python_next_group(&own->frames) : 0;
	}
}

TK_INLINE uint64_t next_in_group(struct python_walk *own)
{
	if (own->source == LIVE)
		return tk_python_next_frame(&own->frames);
	uint64_t word = own->source == SNAPSHOT ? peek_word(own) : 0;
	own->next_word += tk_frame_key_is_managed(word);
	return tk_frame_key_is_managed(word) ? word : 0;
}

TK_SIGSAFE static void find_frames(struct python_walk *own)
{
	struct tk_runtime *runtime = own->part.runtime;
	struct tk_python_reader reader = {python_of(own), runtime->memory};
	struct tk_python_thread thread;
	own->source = NONE;
	if (!tk_python_find_thread(&reader, own->part.thread->regs->value[TK_REG_SP], kept_of(own),
				   &thread))
		return;
	own->source = LIVE;
	tk_python_frames_start(&own->frames, reader, &thread, kept_of(own),
			       runtime->memory->is_own ? own->part.walk->stack.target : NULL);
	next_group(own);
}

TK_SIGSAFE static uint64_t count_groups(struct python_walk *own)
{
	if (own->source == LIVE)
		return tk_python_count_frames(&own->frames);
	const struct tk_runtime_snapshot *snapshot = own->part.thread->snapshot;
	uint64_t count = 0;
	for (size_t i = TK_PYTHON_SNAPSHOT_FRAMES; i < snapshot->count; i++)
		count += !tk_frame_key_is_managed(snapshot->words[i]);
	return count;
}

// Even a prompt snapshot may be a few instructions later than its sample.
TK_SIGSAFE static bool fits_native_frames(struct python_walk *own, const struct evaluators *ahead)
{
	if (own->part.thread->snapshot->is_late)
		return false;
	uint64_t groups = count_groups(own);
	bool has_all = python_of(own)->layout.minor <= 10 || ahead->has_all_anchors;
	return !ahead->is_whole || (has_all && (ahead->count == groups ||
						(ahead->is_next && ahead->count == groups + 1)));
}

TK_SIGSAFE static void open_snapshot(struct python_walk *own)
{
	const struct tk_runtime_snapshot *snapshot = own->part.thread->snapshot;
	own->source = !snapshot ? NONE : snapshot->count ? SNAPSHOT : NO_SNAPSHOT;
	if (own->source != SNAPSHOT)
		return;
	own->next_word = TK_PYTHON_SNAPSHOT_FRAMES;
	next_group(own);
	struct evaluators ahead = count_evaluators(own);
	if (!own->anchor)
		own->source = snapshot->is_late ? NO_SNAPSHOT : NONE;
	else if (!ahead.count && ahead.is_whole)
		own->source = NONE;
	else if (!fits_native_frames(own, &ahead))
		own->stale_frames = ahead.outermost;
	if (own->source != SNAPSHOT)
		own->anchor = 0;
}

TK_SIGSAFE bool tk_python_walk_start(struct tk_runtime_walk *part)
{
	struct python_walk *own = (struct python_walk *)part;
	own->source = NOT_LOOKED_FOR;
	own->anchor = own->sp = 0;
	own->in_group = own->flushes = own->has_ended = own->gave_frame = false;
	own->native_count = own->stale_frames = 0;
	if (part->thread->has_moved_on)
		open_snapshot(own);
	return true;
}

// Before 3.11. The interpreter has no Python frame in its first and last instructions.
TK_SIGSAFE static bool has_no_frame_yet(struct python_walk *own)
{
	if (own->native_count > 1 || own->gave_frame)
		return false;
	struct evaluators ahead = count_evaluators(own);
	return ahead.is_whole && ahead.count == count_groups(own);
}

// Whether the walk's native frame is the one that runs the next group.
TK_INLINE bool runs_next_group(struct python_walk *own, bool in_evaluator)
{
	const struct tk_walk *walk = own->part.walk;
	if (own->anchor == TK_PYTHON_NO_ANCHOR)
		return in_evaluator && !has_no_frame_yet(own);
	return own->anchor >= walk->sp && own->anchor < walk->cfa;
}

// With tail calls or its JIT, the interpreter's loop is in a function that its own has called.
TK_SIGSAFE static void judge_innermost_frame(struct python_walk *own)
{
	unsigned minor = python_of(own)->layout.minor;
	if (own->source != LIVE || !own->part.runtime->memory->is_own || minor <= 10 ||
	    own->native_count > (minor >= 13 ? 2 : 1))
		return;
	struct tk_python_site site = tk_python_peek_site(&own->frames);
	own->frames.is_doubted = !is_running_at(own, (uint64_t)site.instruction, own->cfa);
}

TK_SIGSAFE static void note_python_frame(struct python_walk *own)
{
	struct tk_python *python = python_of(own);
	bool in_evaluator = is_evaluator(python, own->part.walk);
	if (in_evaluator)
		pass_any_trampoline(own, own->part.walk);
	kept_of(own)->has_run_python |= in_evaluator;
	// 3.8 frees a thread's state before it forgets it, but not within the interpreter's loop.
	if (own->source == NOT_LOOKED_FOR && (in_evaluator || python->layout.minor >= 11))
		find_frames(own);
	if (in_evaluator &&
	    (own->source == NO_SNAPSHOT || (own->source == LIVE && own->frames.failed)))
		own->part.torn = true;
	if (own->anchor && runs_next_group(own, in_evaluator)) {
		own->in_group = true;
		if (!own->gave_frame)
			judge_innermost_frame(own);
	}
}

// Groups that are left over belong to a part of the stack that could not be walked. If there is no
// such part, they are not this stack's.
TK_SIGSAFE static void note_end(struct python_walk *own)
{
	own->has_ended = true;
	bool is_whole = own->part.walk->end == TK_WALK_OUTERMOST;
	if (!is_whole && own->source == NOT_LOOKED_FOR && kept_of(own)->has_run_python)
		find_frames(own);
	if (!kept_of(own)->has_run_python || !own->anchor)
		return;
	own->part.torn |= is_whole;
	own->in_group = own->flushes = !is_whole;
	own->frames.is_doubted = true;
	own->cfa = UINT64_MAX;
}

TK_SIGSAFE static bool next_native_frame(struct python_walk *own)
{
	struct tk_walk *walk = own->part.walk;
	bool is_stale = own->stale_frames;
	do {
		if (!tk_runtime_walk_inner(&own->part))
			return false;
		if (is_stale && is_evaluator(python_of(own), walk))
			pass_any_trampoline(own, walk);
	} while (own->stale_frames && --own->stale_frames);
	own->native_count++;
	own->sp = walk->sp;
	own->cfa = walk->cfa;
	if (is_stale) {
		kept_of(own)->has_run_python = own->in_group = own->flushes = true;
		own->part.lacks_native_frames = own->part.thread->snapshot->is_late;
	} else if (is_in_python(python_of(own), walk)) {
		note_python_frame(own);
	}
	return true;
}

TK_INLINE bool give(struct python_walk *own, uint64_t code)
{
	struct tk_walk *walk = own->part.walk;
	own->gave_frame = true;
	own->sp += own->sp + 1 < own->cfa;
	walk->frame_key = code;
	walk->sp = own->sp;
	walk->cfa = own->cfa;
	walk->foreign = false;
	return true;
}

TK_SIGSAFE bool tk_python_walk_next(struct tk_runtime_walk *part)
{
	struct python_walk *own = (struct python_walk *)part;
	for (;;) {
		while (own->in_group) {
			uint64_t code = next_in_group(own);
			if (code)
				return give(own, code);
			next_group(own);
			own->in_group = own->flushes && own->anchor;
			part->torn |= own->source == LIVE && own->frames.failed;
		}
		// It marks the place of the frames that are dropped.
		if (part->torn && !own->gave_frame)
			return give(own, tk_managed_key(TK_NAME_TORN, 0, 0));
		if (own->has_ended)
			break;
		if (next_native_frame(own))
			return true;
		note_end(own);
	}
	// Another runtime may yet find a way on.
	own->has_ended = false;
	own->anchor = 0;
	if (own->source == LIVE)
		part->thread_name = kept_of(own)->name;
	else if (own->source == SNAPSHOT && own->gave_frame && !part->torn)
		part->thread_name =
			(uint32_t)part->thread->snapshot->words[TK_PYTHON_SNAPSHOT_THREAD_NAME];
	return false;
}
