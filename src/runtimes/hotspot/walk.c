// Steps through HotSpot's frames.
//
// A frame that has called a Java method is complete, so its caller is read directly. Any other
// frame may be half built: cpu.c proposes callers, and one is accepted only if the next few frames
// from it are valid too. A Method pointer is followed only from an accepted frame, as any other may
// point into a class that is no longer mapped.
#include "runtimes/hotspot/walk.h"

#include "runtimes/hotspot/cpu.h"
#include "runtimes/hotspot/methods.h"
#include "runtimes/hotspot/threads.h"

enum {
	LOOKAHEAD_FRAMES = 3,
	STACK_ALIGNMENT = 16, // Of compiled code, at a call.
	// How far an adapter may move the stack pointer to pass a method its arguments.
	ARGUMENT_BYTES = 256 * 8 + 64,
	USUAL_ARGUMENT_BYTES = 128,
};

TK_INLINE uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

TK_SIGSAFE static void show_one(struct tk_java_walk *java, enum tk_java_fixed_name name)
{
	java->site.count = 1;
	java->site.frame_keys[0] = tk_managed_key(tk_java_fixed_name(java->vm, name), 0, 0);
}

TK_SIGSAFE static bool follows_call(struct tk_hotspot *vm, const struct tk_blob *blob, uint64_t pc)
{
	uint8_t bytes[16];
	uint64_t start = pc - TK_MIN(pc - blob->code, sizeof bytes);
	tk_vm_copy(vm, start, bytes, pc - start);
	struct tk_call_target call;
	return tk_cpu_follows_call(&(struct tk_window){start, pc, bytes}, pc, &call);
}

// Whether a frame can be the caller of a Java method or, with `of_stub`, of a stub. It checks up to
// LOOKAHEAD_FRAMES frames from there.
TK_SIGSAFE static bool leads_on(struct tk_java_walk *java, struct tk_frame_regs frame, bool of_stub)
{
	struct tk_hotspot *vm = java->vm;
	for (int i = 0; i < LOOKAHEAD_FRAMES; i++, of_stub = false) {
		uint64_t wrapper;
		struct tk_frame_regs caller;
		if (frame.pc == vm->call_stub_return)
			return tk_java_cpu_leave_call_stub(java->stack, &frame, &caller, &wrapper);
		struct tk_interpreted_frame interpreted;
		if (tk_vm_is_interpreter(vm, frame.pc))
			return tk_java_cpu_interpreted(java->stack, &frame, &interpreted) &&
			       (interpreted.call_sp
					? distance(interpreted.call_sp, frame.sp) <= ARGUMENT_BYTES
					: of_stub);

		struct tk_site site;
		struct tk_blob blob;
		if (!tk_site_of_frame(java->vm, java->stack, &frame, &site))
			return false;
		if (site.kind != TK_SITE_CALL)
			return tk_blob_find(vm, frame.pc, &blob) &&
			       (blob.kind == TK_BLOB_CONTINUATION ||
				((of_stub || blob.kind == TK_BLOB_UPCALL) &&
				 follows_call(vm, &blob, frame.pc)));
		if (frame.sp % STACK_ALIGNMENT ||
		    !tk_java_cpu_leave(java->stack, frame.sp, site.frame_bytes, &frame))
			return false;
	}
	return true;
}

TK_SIGSAFE static bool accepts(const struct tk_unsure_frame *frame,
			       const struct tk_frame_regs *caller, bool proven)
{
	struct tk_java_walk *java = frame->context;
	enum tk_blob_kind kind = frame->blob ? frame->blob->kind : TK_BLOB_METHOD;
	// The deoptimiser first replaces its caller with interpreted frames, and then fills them
	// in.
	if (kind == TK_BLOB_DEOPTIMIZER && tk_vm_is_interpreter(java->vm, caller->pc))
		return false;
	bool is_stub = kind != TK_BLOB_METHOD && kind != TK_BLOB_ADAPTER;
	if (tk_vm_is_code(java->vm, caller->pc))
		return leads_on(java, *caller, is_stub);
	struct tk_unwind_target *target = java->stack->target;
	return is_stub && (proven || kind == TK_BLOB_UPCALL) &&
	       target->find_module(target, caller->pc);
}

TK_INLINE const struct tk_regs *interrupted_regs(const struct tk_java_walk *java)
{
	bool first = !java->next.after_call && java->next.pc == java->regs->pc;
	return first ? java->regs : NULL;
}

TK_SIGSAFE __attribute__((noinline)) static bool leave_unsure(struct tk_java_walk *java,
							      const struct tk_blob *blob)
{
	uint8_t room[TK_BLOB_TEXT_BYTES];
	struct tk_unsure_frame frame = {
		.stack = java->stack,
		.at = java->next,
		.regs = interrupted_regs(java),
		.blob = blob,
		.accepts = accepts,
		.context = java,
	};
	if (blob)
		frame.text = tk_blob_text(java->vm, blob, java->next.pc, room);
	struct tk_frame_regs caller;
	if (!tk_java_cpu_find_caller(&frame, &caller))
		return false;
	java->next = caller;
	return true;
}

// An interpreted frame is the innermost only if it is in no call, or at the very edge of one.
// Otherwise the interpreter is between frames, and the frame pointer may be any older one's.
TK_SIGSAFE static enum tk_java_fixed_name visit_interpreted(struct tk_java_walk *java)
{
	struct tk_interpreted_frame frame;
	const struct tk_regs *regs = interrupted_regs(java);
	bool complete = tk_java_cpu_interpreted(java->stack, &java->next, &frame);
	if (java->trusted && (!complete || distance(frame.call_sp, java->next.sp) > ARGUMENT_BYTES))
		return TK_JAVA_BAD_INTERPRETED;
	if (!java->trusted) {
		uint64_t gap =
			complete && frame.call_sp ? distance(frame.call_sp, java->next.sp) : 0;
		complete = complete && leads_on(java, frame.caller, false);
		if ((!complete || gap) && leave_unsure(java, NULL)) {
			show_one(java, TK_JAVA_INTERPRETER);
			java->trusted = true;
			return TK_JAVA_NO_NAME;
		}
		if (!complete || gap > USUAL_ARGUMENT_BYTES)
			return TK_JAVA_BAD_INTERPRETED;
	}
	if (regs) {
		struct tk_bytecodes bytecodes = tk_method_bytecodes(java->vm, frame.method);
		uint64_t live = tk_java_cpu_live_bytecode(regs);
		frame.bytecode = live - bytecodes.start < bytecodes.size ? live : frame.bytecode;
	}
	tk_site_in_method(java->vm, frame.method, frame.mirror, frame.bytecode, &java->site);
	java->next = frame.caller;
	java->trusted = true;
	return TK_JAVA_NO_NAME;
}

TK_SIGSAFE static void set_anchor(struct tk_java_walk *java, uint64_t sp, uint64_t pc, uint64_t fp)
{
	java->anchor = (struct tk_frame_regs){.pc = pc, .after_call = true, .sp = sp, .fp = fp};
}

TK_SIGSAFE static enum tk_java_fixed_name leave_call_stub(struct tk_java_walk *java)
{
	const struct tk_hotspot_layout *layout = &java->vm->layout;
	struct tk_frame_regs caller;
	uint64_t wrapper, sp, pc, fp;
	if (!tk_java_cpu_leave_call_stub(java->stack, &java->next, &caller, &wrapper))
		return TK_JAVA_BAD_STUB;
	uint64_t anchor = wrapper + layout->wrapper_anchor;
	if (tk_stack_read(java->stack, anchor + layout->anchor_sp, &sp) &&
	    tk_stack_read(java->stack, anchor + layout->anchor_pc, &pc) &&
	    tk_stack_read(java->stack, anchor + layout->anchor_fp, &fp))
		set_anchor(java, sp, pc, fp);
	java->next = caller;
	return TK_JAVA_NO_NAME;
}

TK_SIGSAFE static enum tk_java_fixed_name visit_generated(struct tk_java_walk *java)
{
	struct tk_site *site = &java->site;
	struct tk_frame_regs *frame = &java->next;
	if (!tk_site_of_frame(java->vm, java->stack, frame, site)) {
		site->count = 0;
		return TK_JAVA_UNKNOWN_CODE;
	}
	if (java->trusted && site->kind == TK_SITE_CALL)
		return tk_java_cpu_leave(java->stack, frame->sp, site->frame_bytes, frame)
			       ? TK_JAVA_NO_NAME
			       : TK_JAVA_BAD_COMPILED;
	if (frame->pc == java->vm->call_stub_return) {
		show_one(java, TK_JAVA_CALL_STUB);
		return leave_call_stub(java);
	}

	struct tk_blob blob;
	if (!tk_blob_find(java->vm, frame->pc, &blob))
		return TK_JAVA_UNKNOWN_CODE;
	if (blob.kind == TK_BLOB_CONTINUATION) {
		// Unless a Java method is to return here, the thread is in the stub, moving frames.
		if (!java->trusted)
			return TK_JAVA_IN_HEAP;
		site->count = 0;
		// If the thread has run on, the heap holds the frames of another moment.
		java->in_heap = !java->part.thread->has_moved_on &&
				tk_frozen_frames_start(
					java->vm, tk_java_cpu_continuation(java->stack, frame->fp),
					&java->frozen);
		return java->in_heap ? TK_JAVA_NO_NAME : TK_JAVA_IN_HEAP;
	}
	if (blob.kind == TK_BLOB_DEOPTIMIZER && !frame->after_call)
		return TK_JAVA_DEOPTIMIZING;
	if (!leave_unsure(java, &blob))
		return blob.kind == TK_BLOB_METHOD        ? TK_JAVA_BAD_COMPILED
		       : blob.kind == TK_BLOB_DEOPTIMIZER ? TK_JAVA_DEOPTIMIZING
							  : TK_JAVA_BAD_STUB;
	java->trusted = blob.kind == TK_BLOB_METHOD || blob.kind == TK_BLOB_ADAPTER;
	return TK_JAVA_NO_NAME;
}

// The JVM stores the anchor's pc lazily. Until then, the pc is the return address below its sp.
TK_SIGSAFE static bool take_anchor(struct tk_java_walk *java, uint64_t least_sp)
{
	struct tk_frame_regs anchor = java->anchor;
	java->anchor.sp = 0;
	if (!anchor.sp || anchor.sp < least_sp)
		return false;
	if (!anchor.pc)
		anchor.pc = tk_java_cpu_return_address(java->stack, anchor.sp);
	if (!tk_vm_is_code(java->vm, anchor.pc))
		return false;
	java->next = anchor;
	return true;
}

// The anchor is read only when needed, since compiler and GC threads have no Java frames.
TK_SIGSAFE static void read_anchor(struct tk_java_walk *java)
{
	if (java->has_read_anchor)
		return;
	java->has_read_anchor = true;
	struct tk_hotspot *vm = java->vm;
	uint64_t thread = tk_java_thread_of(vm, &java->part);
	uint64_t anchor = thread + vm->layout.thread_anchor;
	java->anchor.sp = 0;
	if (thread)
		set_anchor(java, tk_vm_word(vm, anchor + vm->layout.anchor_sp),
			   tk_vm_word(vm, anchor + vm->layout.anchor_pc),
			   tk_vm_word(vm, anchor + vm->layout.anchor_fp));
}

TK_SIGSAFE static void enter(struct tk_java_walk *java)
{
	java->in_java = true;
	java->trusted = java->in_heap = false;
	java->failure = TK_JAVA_NO_NAME;
	java->site.count = java->handed_out = 0;
}

// Takes over from the native unwinder, which has reached generated code. The unwinder's registers
// are right for a call that sets no anchor, or that is still being set up. Otherwise the anchor is
// used, since past it the unwinder has only followed frame pointers.
TK_SIGSAFE static void take_over(struct tk_java_walk *java, const struct tk_walk *walk)
{
	read_anchor(java);
	enter(java);
	java->next = walk->next;
	if (!walk->next.after_call || java->anchor.sp > walk->next.sp + 8)
		java->anchor.sp = 0;
	uint64_t anchor_fp = java->anchor.fp;
	if (take_anchor(java, java->regs->value[TK_REG_SP]) && !anchor_fp)
		java->next.fp = walk->next.fp;
}

// After the frames in the heap comes the one that entered the continuation, which is on the stack.
TK_SIGSAFE static enum tk_java_fixed_name visit_frozen(struct tk_java_walk *java)
{
	enum tk_frozen_result result = tk_frozen_frames_next(java->vm, &java->frozen, &java->site);
	if (result != TK_FROZEN_END)
		return result == TK_FROZEN_MORE ? TK_JAVA_NO_NAME : TK_JAVA_IN_HEAP;
	java->in_heap = false;
	return tk_java_cpu_leave(java->stack, java->next.fp, 16, &java->next) ? TK_JAVA_NO_NAME
									      : TK_JAVA_IN_HEAP;
}

// Finds the next frame's methods, and its caller.
TK_SIGSAFE static void visit(struct tk_java_walk *java)
{
	java->sp = java->next.sp;
	java->site.count = java->handed_out = 0;
	if (java->in_heap) {
		java->failure = visit_frozen(java);
	} else {
		java->failure = tk_vm_is_interpreter(java->vm, java->next.pc)
					? visit_interpreted(java)
					: visit_generated(java);
		tk_site_trail_add(java->trail, &java->site);
	}
	java->cfa = java->failure ? java->sp + java->site.count : java->next.sp;
}

TK_SIGSAFE bool tk_java_walk_next(struct tk_runtime_walk *part)
{
	struct tk_java_walk *java = (struct tk_java_walk *)part;
	struct tk_walk *walk = part->walk;
	if (!java->in_java) {
		if (walk->end || !tk_vm_is_code(java->vm, walk->next.pc))
			return tk_walk_next(walk);
		take_over(java, walk);
	}
	walk->foreign = false;
	while (java->handed_out == java->site.count) {
		if (java->failure) {
			walk->frame_key =
				tk_managed_key(tk_java_fixed_name(java->vm, java->failure), 0, 0);
			walk->sp = java->cfa;
			walk->cfa = UINT64_MAX;
			walk->end = TK_WALK_NO_RULE;
			walk->quick_size = java->anchor.sp = 0;
			java->in_java = false;
			return true;
		}
		if (!tk_vm_is_code(java->vm, java->next.pc)) {
			// Only a stub is called by native code.
			if (java->site.count && java->site.kind == TK_SITE_STUB) {
				java->in_java = false;
				tk_walk_resume(walk, java->next.pc, java->next.sp, java->next.fp);
				return tk_walk_next(walk);
			}
			java->failure = TK_JAVA_UNKNOWN_CODE;
		} else {
			visit(java);
		}
	}
	uint64_t depth = java->site.count - 1 - java->handed_out;
	walk->cfa = java->cfa - depth;
	walk->sp = java->handed_out ? walk->cfa - 1 : java->sp;
	// Frames in the heap take no room on the stack.
	if (java->in_heap)
		walk->sp = walk->cfa = java->sp;
	walk->frame_key = java->site.frame_keys[java->handed_out++];
	return true;
}

TK_SIGSAFE bool tk_java_walk_rescue(struct tk_runtime_walk *part)
{
	struct tk_java_walk *java = (struct tk_java_walk *)part;
	read_anchor(java);
	if (!take_anchor(java, java->regs->value[TK_REG_SP]))
		return false;
	enter(java);
	show_one(java, TK_JAVA_NATIVE_GAP);
	java->sp = java->cfa = java->next.sp;
	return true;
}

TK_SIGSAFE void tk_java_walk_start(struct tk_java_walk *java)
{
	java->vm = (struct tk_hotspot *)java->part.runtime;
	java->stack = &java->part.walk->stack;
	java->regs = java->part.thread->regs;
	java->in_java = java->has_read_anchor = false;
	java->site.slot = 0;
	java->trail = &java->vm->trails[(uint32_t)java->part.thread->tid % TK_VM_TRAILS];
	tk_site_trail_restart(java->vm, java->trail);
}
