// Looks up a site, which is an address in generated code or in a method's bytecodes, and gives its
// frame keys and frame size. All threads share one cache of sites.
#pragma once

#include "runtimes/hotspot/blob.h"

enum tk_site_kind {
	TK_SITE_INTERPRETED,
	TK_SITE_CALL,     // In a compiled method, where the compiler has described the frame.
	TK_SITE_COMPILED, // Anywhere else in a compiled method.
	// Stands in for the return address of a frame that is to be deoptimised. The true one is
	// `frame_bytes` above the stack pointer.
	TK_SITE_DEOPTIMIZED,
	TK_SITE_STUB,
};

struct tk_site {
	enum tk_site_kind kind;
	uint16_t slot; // In the cache.
	uint64_t frame_bytes;
	uint32_t count;
	uint64_t frame_keys[TK_MAX_INLINED]; // Innermost first.
};

// `pc` may be any number at all. False if it is in no live blob.
bool tk_site_in_code(struct tk_hotspot *vm, uint64_t pc, struct tk_site *out);

// The same for a frame. If that is to be deoptimised, it gives the site of its true return address.
bool tk_site_of_frame(struct tk_hotspot *vm, struct tk_stack_reader *stack,
		      const struct tk_frame_regs *frame, struct tk_site *out);

// `method` must be loaded, and `mirror` is its class's object. `bytecode` may be any number.
void tk_site_in_method(struct tk_hotspot *vm, uint64_t method, uint64_t mirror, uint64_t bytecode,
		       struct tk_site *out);

// Prefetches the sites that the thread's last walk used, and empties the trail. Between two samples
// the program evicts them from the CPU's caches, and a walk would otherwise miss on each in turn.
void tk_site_trail_restart(struct tk_hotspot *vm, struct tk_site_trail *trail);

TK_INLINE void tk_site_trail_add(struct tk_site_trail *trail, const struct tk_site *site)
{
	uint16_t count = trail->count;
	if (count < TK_VM_TRAIL_SITES) {
		trail->slots[count] = site->slot;
		trail->count = count + 1;
	}
}
