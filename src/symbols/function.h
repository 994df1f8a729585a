// The result of symbolizing an address.
#pragma once

#include <stdint.h>

// A function as its author wrote it: every copy, part and inlined call of it is described alike.
struct tk_source_function {
	const char *name; // Mangled.
	const char *file; // Of the definition; NULL if unknown.
	uint32_t line;
	uint64_t distinction; // Tells apart functions of one name whose places are unknown.
};

// One level of the calls at an address.
struct tk_call {
	const struct tk_source_function *function;
	const char *file; // The source position within it; NULL if unknown.
	uint32_t line;
};
