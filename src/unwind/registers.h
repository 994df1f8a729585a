// The DWARF numbers of the registers that a walk gives a meaning to.
#pragma once

#if defined(__x86_64__)
enum {
	TK_REG_FP = 6,
	TK_REG_SP = 7,
	TK_REG_PC = 16,
	TK_REG_RETURN = 16, // The column of the return address.
	TK_COLUMNS = 17,
	TK_PRESERVED_REGS = 1 << 3 | 1 << 6 | 0xf << 12, // Across a call: rbx, rbp, r12 to r15.
};
#else
#error "The unwinder does not know this CPU."
#endif
