// Finds the system call instructions of a binary that the agent must intercept, and redirects each
// through a trampoline. Each processor has its own site_NAME.c and trampoline_NAME.c.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#include "agent/system/elf_view.h"
#include "unwind/target.h"

enum {
	TK_SITE_BYTES = 64,
	TK_TRAMPOLINE_BYTES = 192,
};

// A run of whole instructions around one system call instruction. Its first bytes become a jump to
// a trampoline, which holds a copy of it.
struct tk_syscall_site {
	uint64_t address;     // As the ELF file numbers it.
	uint8_t size;         // Of the run.
	uint8_t call_offset;  // Where in it the system call instruction is.
	uint8_t overwritten;  // The bytes of the instructions that the jump replaces.
	bool checks_pointers; // It is glibc's, which reads a call's arguments before it makes it.
	bool is_foreign;      // It enters another ABI: the agent withdraws when it is reached.
	bool optional;        // It ends a thread or is only observed, so it may go unseen.
	uint8_t bytes[TK_SITE_BYTES];
};

struct tk_site_search {
	// The binary at its ELF addresses. `text` is the segment to search.
	const struct tk_unwind_module *module;
	bool is_glibc;
	// Other threads may be running the code, so a jump may replace only one instruction.
	bool may_be_running;
	void (*found)(void *context, const struct tk_syscall_site *site);
	void *context;
	const struct tk_elf_view *view; // May be NULL.
};

// False if the code has a system call that may matter, and that cannot be redirected for certain.
bool tk_sites_find(const struct tk_site_search *search);

// If `context` is just after a system call of that binary's that has failed with EINTR, moves it
// back to make the call again. It does nothing unless the call's number is a constant, or on
// AArch64.
void tk_site_restart_call(const struct tk_unwind_module *module, ucontext_t *context);

// The start of each trampoline.
struct tk_trampoline {
	uintptr_t return_address; // Of the site's own system call instruction.
	uintptr_t make_call;      // Where to go to make the call as the program asked.
	uintptr_t after_call;     // Where to go once the agent has made it instead.
	uintptr_t entry;          // tk_syscall_entry.
	uintptr_t site;
	uint8_t size;
	uint8_t call_offset;
	bool checks_pointers;
	bool is_foreign;
	_Alignas(16) uint8_t code[];
};

// How far a trampoline may lie from its site.
extern const uint64_t tk_trampoline_reach;

// Writes the trampoline for a site that is loaded at `address`, and puts the bytes that replace the
// site's first ones in `jump`. False if something that the site refers to is out of its reach.
bool tk_trampoline_write(struct tk_trampoline *trampoline, const struct tk_syscall_site *site,
			 uintptr_t address, uint8_t jump[TK_SITE_BYTES]);

// Replaces code that is writable. With `may_be_running`, no other thread sees half of the jump.
void tk_site_redirect(uint8_t *code, const uint8_t *jump, uint8_t size, bool may_be_running);

// The address in the site that has the same stack and registers as `pc` in the trampoline.
uintptr_t tk_trampoline_original_pc(const struct tk_trampoline *trampoline, uintptr_t pc);
