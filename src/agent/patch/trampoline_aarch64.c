// Writes trampolines for AArch64. Each keeps x16 and x30 on the stack while it is in the agent.
#include "agent/patch/site.h"

#if defined(__aarch64__)

#include <string.h>

#include "agent/system/cpu.h"

#define PUSH_X16_X30 0xa9bf7bf0U
#define POP_X16_X30 0xa8c17bf0U
#define BR_X30 0xd61f03c0U

enum {
	WORD = 4,
};

const uint64_t tk_trampoline_reach = UINT64_C(120) << 20;

_Static_assert(offsetof(struct tk_trampoline, make_call) == 8 &&
		       offsetof(struct tk_trampoline, after_call) == 16 &&
		       offsetof(struct tk_syscall, number) == 48 &&
		       offsetof(struct tk_syscall, trampoline) == 264 &&
		       sizeof(struct tk_syscall) == 288,
	       "syscalls/entry_aarch64.S has these offsets");

static uint32_t jump_from(uintptr_t address, uintptr_t target)
{
	return 0x14000000 | ((uint32_t)((target - address) / WORD) & 0x3ffffff);
}

// The field by which an instruction at `at` refers to a word nearby.
static uint32_t near_field(const uint32_t *at, const void *target)
{
	return ((uint32_t)(((uintptr_t)target - (uintptr_t)at) / WORD) & 0x7ffff) << 5;
}

bool tk_trampoline_write(struct tk_trampoline *trampoline, const struct tk_syscall_site *site,
			 uintptr_t address, uint8_t jump[TK_SITE_BYTES])
{
	uintptr_t call = address + site->call_offset;
	*trampoline = (struct tk_trampoline){
		.return_address = call + WORD,
		.entry = (uintptr_t)tk_syscall_entry,
		.site = address,
		.size = site->size,
		.call_offset = site->call_offset,
		.checks_pointers = site->checks_pointers,
	};
	uint32_t *at = mempcpy(trampoline->code, site->bytes, site->call_offset);
	at[0] = PUSH_X16_X30;
	at[1] = 0x10000010 | near_field(at + 1, trampoline);         // adr x16, trampoline
	at[2] = 0x5800001e | near_field(at + 2, &trampoline->entry); // ldr x30, entry
	at[3] = BR_X30;

	trampoline->after_call = (uintptr_t)(at + 4);
	at[4] = POP_X16_X30;
	at[5] = jump_from((uintptr_t)(at + 5), call + WORD);

	trampoline->make_call = (uintptr_t)(at + 6);
	at[6] = POP_X16_X30;
	at[7] = jump_from((uintptr_t)(at + 7), call);
	if (!site->call_offset) {
		memcpy(at + 7, site->bytes, WORD);
		at[8] = jump_from((uintptr_t)(at + 8), call + WORD);
	}
	memcpy(jump, &(uint32_t){jump_from(address, (uintptr_t)trampoline->code)}, WORD);
	return true;
}

void tk_site_redirect(uint8_t *code, const uint8_t *jump, uint8_t size, bool may_be_running)
{
	uint32_t word;
	memcpy(&word, jump, sizeof word);
	__atomic_store_n((uint32_t *)code, word, __ATOMIC_RELAXED);
}

// While two registers are on the stack, no place in the site has the same stack pointer.
TK_SIGSAFE uintptr_t tk_trampoline_original_pc(const struct tk_trampoline *trampoline, uintptr_t pc)
{
	uintptr_t offset = pc - (uintptr_t)trampoline->code;
	if (offset <= trampoline->call_offset)
		return trampoline->site + offset;
	return pc > trampoline->make_call || pc == trampoline->after_call + WORD
		       ? trampoline->return_address
		       : pc;
}

#endif
