// Finds system call instructions on AArch64. A jump is one instruction there, so it can replace
// either the `svc` or the instruction before it.
#include "agent/patch/site.h"

#if defined(__aarch64__)

#include <string.h>

#include "agent/patch/numbers.h"
#include "unwind/fde.h"

#define SVC 0xd4000001U

enum {
	WORD = 4,
	NUMBER_REGISTER = 8,
	// Where there is no FDE, the number must be set within this many bytes before the call.
	NEAR_BYTES = 16 * WORD,
	UNKNOWN = -1,
	FIRST_ARGUMENT = -2,
};

static uint32_t word_at(const struct tk_window *text, uint64_t address)
{
	uint32_t word = 0;
	if (tk_window_holds(text, address, WORD))
		memcpy(&word, text->bytes + (address - text->start), WORD);
	return word;
}

static int64_t signed_field(uint32_t word, unsigned first, unsigned bits)
{
	return (int32_t)(word << (32 - first - bits)) >> (32 - bits);
}

// In bytes, or 0 if it is no direct jump.
static int64_t jump_distance(uint32_t word)
{
	if ((word & 0xfc000000) == 0x14000000) // b
		return WORD * signed_field(word, 0, 26);
	if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) // b.cond, cbz
		return WORD * signed_field(word, 5, 19);
	return (word & 0x7e000000) == 0x36000000 ? WORD * signed_field(word, 5, 14) : 0; // tbz
}

// It is no branch or system instruction, and does not depend on its own address.
static bool can_move(uint32_t word)
{
	return (word & 0x1c000000) != 0x14000000 && (word & 0x1f000000) != 0x10000000 &&
	       (word & 0x3b000000) != 0x18000000;
}

// The last jump target at or before `call`, or `start`.
static uint64_t find_block_start(const struct tk_window *text, uint64_t start, uint64_t end,
				 uint64_t call)
{
	uint64_t block = start;
	for (uint64_t at = start; at < end; at += WORD) {
		int64_t distance = jump_distance(word_at(text, at));
		if (distance && at + (uint64_t)distance <= call)
			block = TK_MAX(block, at + (uint64_t)distance);
	}
	return block;
}

// Goes back in order of address to what last set the number. `set_at` gets its address, or 0.
static int64_t find_number(const struct tk_window *text, uint64_t start, uint64_t call,
			   uint64_t *set_at)
{
	unsigned sought = NUMBER_REGISTER;
	*set_at = 0;
	for (uint64_t at = call; at > start;) {
		uint32_t word = word_at(text, at -= WORD);
		bool loads_pair = (word & 0x3e400000) == 0x28400000;
		if (((word & 31) != sought && !(loads_pair && (word >> 10 & 31) == sought)) ||
		    (word & 0x1c000000) == 0x14000000)
			continue;
		*set_at = at;
		if ((word & 0x7fe00000) == 0x52800000) // movz
			return word >> 5 & 0xffff;
		if ((word & 0x7fe0ffe0) != 0x2a0003e0) // mov
			return UNKNOWN;
		sought = word >> 16 & 31;
	}
	return sought ? UNKNOWN : FIRST_ARGUMENT;
}

static bool may_matter(int64_t number)
{
	return number < 0 || tk_syscall_is_intercepted(number);
}

// Whether the function can get from `at` to its return without calling another.
static bool can_return_directly(const struct tk_window *text, const struct tk_fde *function,
				uint64_t at)
{
	uint64_t starts[64] = {at};
	for (size_t done = 0, count = 1; done < count; done++) {
		for (at = starts[done]; at >= function->start && at < function->end; at += WORD) {
			uint32_t word = word_at(text, at);
			if ((word & 0xfffffc1f) == 0xd65f0000) // ret
				return true;
			uint64_t target = at + (uint64_t)jump_distance(word);
			bool is_new = target != at && count < TK_COUNT(starts);
			for (size_t i = 0; is_new && i < count; i++)
				is_new = starts[i] != target;
			if (is_new)
				starts[count++] = target;
			// b and bl, or a branch through a register
			if ((word & 0x7c000000) == 0x14000000 || (word & 0xfe000000) == 0xd6000000)
				break;
		}
	}
	return false;
}

static bool examine(const struct tk_site_search *search, uint64_t call)
{
	const struct tk_window *text = &search->module->text;
	struct tk_fde function;
	uint64_t set_at;
	if (!tk_fde_find(search->module, call, &function)) {
		uint64_t start = call - TK_MIN(call - text->start, (uint64_t)NEAR_BYTES);
		return !may_matter(find_number(text, start, call, &set_at)) || !set_at ||
		       search->is_glibc;
	}
	uint64_t block = find_block_start(text, function.start, function.end, call);
	int64_t number = find_number(text, function.start, call, &set_at);
	// See plan_site() and plan_observed_site() in site_x86_64.c on glibc.
	bool is_observed = tk_syscall_is_observed(number) &&
			   (search->is_glibc ? can_return_directly(text, &function, call + WORD)
					     : set_at >= block);
	if (!is_observed && (search->is_glibc ? number == UNKNOWN || !may_matter(number)
					      : !may_matter(number) && set_at >= block))
		return true;

	// The program's own `svc` stays if it can, so that a thread that waits in it has an
	// ordinary stack.
	uint8_t before = block < call && can_move(word_at(text, call - WORD)) ? WORD : 0;
	struct tk_syscall_site site = {
		.address = call - before,
		.size = before + WORD,
		.call_offset = before,
		.overwritten = WORD,
		.checks_pointers = search->is_glibc && number >= 0,
		.optional = number == SYS_exit || is_observed,
	};
	memcpy(site.bytes, text->bytes + (site.address - text->start), site.size);
	search->found(search->context, &site);
	return true;
}

bool tk_sites_find(const struct tk_site_search *search)
{
	const struct tk_window *text = &search->module->text;
	for (uint64_t at = (text->start + WORD - 1) / WORD * WORD; at + WORD <= text->end;
	     at += WORD)
		if (word_at(text, at) == SVC && !examine(search, at))
			return false;
	return true;
}

// The result has overwritten the call's first argument.
void tk_site_restart_call(const struct tk_unwind_module *module, ucontext_t *context)
{
}

#endif
