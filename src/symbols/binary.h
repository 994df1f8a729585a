// A program or library with all that is known of it: says what is at an ELF virtual address.
//
// One thread at a time may use a search and the binaries opened through it.
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "symbols/function.h"
#include "symbols/search.h"

// Opens the build that `build_id` names, from `fd` if that is not -1, else from `path`, else from
// wherever the search finds it or its debug file. With an empty id, `fd` or `path` is trusted.
// `fd` stays the caller's. NULL if nothing is found.
struct tk_binary *tk_binary_open(struct tk_symbol_search *search, const char *path,
				 const char *build_id, int fd);
void tk_binary_destroy(struct tk_binary *binary);
TK_DEFINE_AUTO(binary, struct tk_binary)

struct tk_resolved {
	// The function, then the calls inlined into it. The list lasts until the next lookup, and
	// what it points to as long as the binary.
	const struct tk_call *calls;
	size_t count;   // 0 if the code has no name.
	uint64_t start; // With no name: the function's start if known, or else the address.
};

struct tk_resolved tk_binary_resolve(struct tk_binary *binary, uint64_t address);

// Whether one of its files was written to, or cut, since it was opened. If so, the answers given
// since this last returned false may be wrong: drop them, and the binary.
bool tk_binary_changed(const struct tk_binary *binary);

// The memory that it holds for unpacked sections.
size_t tk_binary_unpacked_bytes(const struct tk_binary *binary);
// The address of its lowest segment, which is 0 unless it must be loaded at a fixed place.
uint64_t tk_binary_base_address(struct tk_binary *binary);
// The virtual address of the code at an offset in the binary's file; UINT64_MAX if there is none.
uint64_t tk_binary_address_of_offset(struct tk_binary *binary, uint64_t offset);
// False if only its debug file was found.
bool tk_binary_has_code(struct tk_binary *binary);
// One of the EM_ constants of elf.h.
unsigned tk_binary_machine(struct tk_binary *binary);

// Appends the machine code of the function, or the part of one, around `address`, and gives its
// start. It fails if the extent is unknown, or only a debug file was found.
TK_MUST_USE struct tokay_error *tk_binary_read_code(struct tk_binary *binary, uint64_t address,
						    struct tk_buffer *code, uint64_t *start);
