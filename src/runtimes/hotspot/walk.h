// Walks a JVM thread's stack: native frames with the unwinder, and Java's and the VM's in between.
// Everything here may run in a signal handler.
//
// A Java frame sets the same members of `walk` as a native one. Frames that are inlined get stack
// addresses one byte apart, so that labels can be placed between them. When a walk fails, its last
// frame names the reason.
#pragma once

#include "runtimes/hotspot/continuations.h"

struct tk_java_walk {
	struct tk_runtime_walk part;
	struct tk_hotspot *vm;
	struct tk_stack_reader *stack;
	const struct tk_regs *regs;
	struct tk_site_trail *trail;
	bool in_java; // `next` is the next frame; otherwise the unwinder has it.
	bool trusted; // `next` has called a Java method, so it is complete.
	enum tk_java_fixed_name failure;
	struct tk_frame_regs next;
	// The JavaFrameAnchor: the next Java frame on the stack that called native code or the VM.
	// Its sp is 0 if that is unknown.
	struct tk_frame_regs anchor;
	bool has_read_anchor;
	bool in_heap; // The next frames are a virtual thread's, in `frozen`.
	struct tk_frozen_frames frozen;
	// The current frame. Each of its inlined methods is returned as a frame of its own.
	uint64_t sp;
	uint64_t cfa;
	uint32_t handed_out;
	struct tk_site site;
};

// The JVM must have started.
void tk_java_walk_start(struct tk_java_walk *java);

// These are `next` and `rescue` of struct tk_runtime_kind. When the walk of native frames fails,
// `rescue` continues from the Java frame that called them, if the JVM has an anchor for it.
bool tk_java_walk_next(struct tk_runtime_walk *part);
bool tk_java_walk_rescue(struct tk_runtime_walk *part);
