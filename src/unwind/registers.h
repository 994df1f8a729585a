// The DWARF numbers of the registers that a walk gives a meaning to, and what addresses are like.
#pragma once

#include <stdint.h>

#include "base/macros.h"

#if defined(__x86_64__)
enum {
	TK_REG_FP = 6,
	TK_REG_SP = 7,
	TK_REG_PC = 16,
	TK_REG_RETURN = 16, // The column of the return address.
	TK_COLUMNS = 17,
	TK_PRESERVED_REGS = 1 << 3 | 1 << 6 | 0xf << 12, // Across a call: rbx, rbp, r12 to r15.
	TK_ADDRESS_BITS = 47,
	TK_FRAME_RECORD_IS_ON_TOP = 1, // A frame pointer tells where the caller's frame begins.
};

TK_INLINE uint64_t tk_strip_signature(uint64_t return_address)
{
	return return_address;
}
#elif defined(__aarch64__)
enum {
	TK_REG_FP = 29,
	TK_REG_RETURN = 30,
	TK_REG_SP = 31,
	TK_REG_PC = 32, // Only a signal's frame has this column.
	TK_COLUMNS = 33,
	TK_PRESERVED_REGS = 0x7ff << 19, // x19 to x29.
	TK_ADDRESS_BITS = 48,
	TK_FRAME_RECORD_IS_ON_TOP = 0,
};

// Masks off a pointer authentication code. This is xpaclri, a no-op on a CPU without that feature.
// The mask is the kernel's, so it serves for other processes too.
TK_INLINE uint64_t tk_strip_signature(uint64_t return_address)
{
	register uint64_t x30 __asm__("x30") = return_address;
	__asm__("hint #7" : "+r"(x30));
	return x30;
}
#else
#error "The unwinder does not know this CPU."
#endif
