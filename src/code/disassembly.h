// Turns a function's machine code into text, with Capstone.
#pragma once

#include "report/listing.h"
#include "symbols/binary.h"

// Disassembles the function, or the part of one, around an ELF virtual address. The answer is kept
// in `arena`, its names are demangled, and `bias` is taken off every address in it.
TK_MUST_USE struct tokay_error *tk_disassemble(struct tk_binary *binary, uint64_t address,
					       uint64_t bias, struct tk_arena *arena,
					       struct tk_machine_code *out);
