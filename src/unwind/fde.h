// Finds the entry of .eh_frame (an FDE) that describes an address.
#pragma once

#include "unwind/target.h"

struct tk_fde {
	uint64_t start; // Of the function, or of one part of it.
	uint64_t end;
	struct tk_cursor common_program; // The CIE's, which runs first.
	struct tk_cursor program;
	uint64_t code_alignment;
	int64_t data_alignment;
	uint64_t frames_start; // The address of the programs' origin.
	uint8_t pointer_encoding;
	bool signal;
};

bool tk_fde_find(const struct tk_unwind_module *module, uint64_t address, struct tk_fde *out);

// Reads an address from the FDE's program.
uint64_t tk_fde_read_address(const struct tk_fde *fde, struct tk_cursor *in);
