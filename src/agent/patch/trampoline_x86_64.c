// Writes trampolines for x86-64.
//
// A `syscall` instruction overwrites rcx and r11, so a trampoline may use those two. A call that is
// not intercepted passes through it without touching the stack or the flags.
#include "agent/patch/site.h"

#if defined(__x86_64__)

#include <linux/membarrier.h>
#include <string.h>

#include "agent/patch/numbers.h"
#include "agent/system/confinement.h"
#include "unwind/x86_64_decode.h"

enum {
	CALL_BYTES = 2,
	JUMP_BYTES = 5,
	// From the end of the copied instructions to the trampoline's own `syscall`.
	TEST_BYTES = 40,
};

const uint64_t tk_trampoline_reach = UINT64_C(1) << 30;

struct writer {
	uint8_t *at;
	bool out_of_reach;
};

#define PUT(writer, ...)                                                \
	((writer)->at = mempcpy((writer)->at, (uint8_t[]){__VA_ARGS__}, \
				sizeof((uint8_t[]){__VA_ARGS__})))

static void set_distance(struct writer *writer, uint8_t *field, int64_t distance)
{
	writer->out_of_reach |= distance != (int32_t)distance;
	memcpy(field, &(int32_t){(int32_t)distance}, sizeof(int32_t));
}

// The last four bytes of an instruction that refers to `target`.
static void put_distance(struct writer *writer, uintptr_t target)
{
	writer->at += 4;
	set_distance(writer, writer->at - 4, (int64_t)(target - (uintptr_t)writer->at));
}

static void put_jump(struct writer *writer, uintptr_t target)
{
	PUT(writer, 0xe9);
	put_distance(writer, target);
}

// Copies the site's instructions from `start` to `end`, which keep their lengths.
static void put_copy(struct writer *writer, const struct tk_syscall_site *site, uintptr_t address,
		     size_t start, size_t end)
{
	struct tk_window text = {address, address + site->size, site->bytes};
	uint8_t *copy = writer->at - start;
	writer->at = mempcpy(writer->at, site->bytes + start, end - start);
	for (size_t at = start; at < end;) {
		struct tk_x86_fields fields;
		at += TK_MAX(tk_x86_decode_fields(&text, address + at, &fields).length, 1U);
		if (fields.base == TK_X86_RIP)
			set_distance(writer, copy + (fields.displacement_end - site->bytes) - 4,
				     fields.displacement + (int64_t)(address - (uintptr_t)copy));
	}
}

static void put_entry(struct writer *writer, const struct tk_trampoline *trampoline)
{
	PUT(writer, 0x4c, 0x8d, 0x1d); // lea trampoline, %r11
	put_distance(writer, (uintptr_t)trampoline);
	PUT(writer, 0x48, 0x8b, 0x0d); // mov return_address, %rcx
	put_distance(writer, (uintptr_t)&trampoline->return_address);
	PUT(writer, 0xff, 0x25); // jmp *entry
	put_distance(writer, (uintptr_t)&trampoline->entry);
}

static void put_test(struct writer *writer, const struct tk_trampoline *trampoline)
{
	const uint8_t *table = tk_syscall_may_be_intercepted;
	PUT(writer, 0x0f, 0xb6, 0xc8); // movzbl %al, %ecx
	PUT(writer, 0x49, 0xbb);       // movabs $table, %r11
	writer->at = mempcpy(writer->at, &table, sizeof table);
	PUT(writer, 0x41, 0x0f, 0xb6, 0x0c, 0x0b); // movzbl (%r11, %rcx), %ecx
	PUT(writer, 0xe3, 20);                     // jrcxz past the entry
	put_entry(writer, trampoline);
}

// `int $0x80` keeps rcx and r11.
static void put_foreign_entry(struct writer *writer, struct tk_trampoline *trampoline)
{
	PUT(writer, 0x48, 0x8d, 0x64, 0x24, 0x80); // lea -128(%rsp), %rsp
	PUT(writer, 0x51, 0x41, 0x53);             // push %rcx; push %r11
	put_entry(writer, trampoline);
	trampoline->make_call = (uintptr_t)writer->at;
	PUT(writer, 0x41, 0x5b, 0x59);                      // pop %r11; pop %rcx
	PUT(writer, 0x48, 0x8d, 0xa4, 0x24, 0x80, 0, 0, 0); // lea 128(%rsp), %rsp
}

bool tk_trampoline_write(struct tk_trampoline *trampoline, const struct tk_syscall_site *site,
			 uintptr_t address, uint8_t jump[TK_SITE_BYTES])
{
	uintptr_t call = address + site->call_offset;
	*trampoline = (struct tk_trampoline){
		.return_address = call + CALL_BYTES,
		.make_call = call,
		.after_call = call + CALL_BYTES,
		.entry = (uintptr_t)tk_syscall_entry,
		.site = address,
		.size = site->size,
		.call_offset = site->call_offset,
		.checks_pointers = site->checks_pointers,
		.is_foreign = site->is_foreign,
	};
	struct writer writer = {trampoline->code};
	put_copy(&writer, site, address, 0, site->call_offset);
	if (site->is_foreign)
		put_foreign_entry(&writer, trampoline);
	else
		put_test(&writer, trampoline);
	if (site->overwritten <= site->call_offset) {
		put_jump(&writer, call);
	} else {
		trampoline->make_call = (uintptr_t)writer.at;
		trampoline->after_call = trampoline->make_call + CALL_BYTES;
		put_copy(&writer, site, address, site->call_offset, site->size);
		put_jump(&writer, address + site->size);
	}

	memset(jump, 0xcc, site->overwritten);
	jump[0] = 0xe9;
	set_distance(&writer, jump + 1,
		     (int64_t)((uintptr_t)trampoline->code - address - JUMP_BYTES));
	return !writer.out_of_reach;
}

_Static_assert(offsetof(struct tk_trampoline, make_call) == 8 &&
		       offsetof(struct tk_trampoline, after_call) == 16 &&
		       offsetof(struct tk_syscall, number) == 48 &&
		       offsetof(struct tk_syscall, rbp) == 64 &&
		       offsetof(struct tk_syscall, trampoline) == 112 &&
		       offsetof(struct tk_syscall, sp) == 128,
	       "syscalls/entry_x86_64.S has these offsets");
_Static_assert(sizeof(struct tk_trampoline) + TK_SITE_BYTES + TEST_BYTES + JUMP_BYTES <=
		       TK_TRAMPOLINE_BYTES,
	       "the longest trampoline fits");

static void store_pair(uint8_t *code, uint16_t pair)
{
	__asm__ volatile("xchg %0, %1" : "+r"(pair), "+m"(*(uint8_t(*)[2])code));
}

static void make_other_processors_fetch_again(void)
{
	tk_syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE);
	tk_syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
}

void tk_site_redirect(uint8_t *code, const uint8_t *jump, uint8_t size, bool may_be_running)
{
	if (!may_be_running) {
		memcpy(code, jump, size);
		return;
	}
	// A thread that arrives meanwhile spins on a jump to itself.
	store_pair(code, 0xfeeb);
	make_other_processors_fetch_again();
	memcpy(code + 2, jump + 2, size - 2U);
	make_other_processors_fetch_again();
	store_pair(code, (uint16_t)(jump[0] | jump[1] << 8));
}

TK_SIGSAFE uintptr_t tk_trampoline_original_pc(const struct tk_trampoline *trampoline, uintptr_t pc)
{
	uintptr_t offset = pc - (uintptr_t)trampoline->code, call = trampoline->call_offset;
	if (offset > call)
		offset = offset < call + TEST_BYTES ? call : offset - TEST_BYTES;
	return trampoline->site + offset;
}

#endif
