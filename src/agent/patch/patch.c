// Finds room for trampolines near a binary, writes them, and then writes the jumps.
#include "agent/patch/patch.h"

#include <string.h>
#include <sys/mman.h>

#include "agent/system/confinement.h"
#include "agent/system/memory.h"
#include "wire/shared.h"

enum {
	FIRST_DISTANCE = 64 << 10,
};

static uintptr_t page_start(uintptr_t address)
{
	return address & -(uintptr_t)TK_PAGE_BYTES;
}

static bool is_near(uintptr_t address, const struct tk_code_range *code)
{
	return TK_MAX(address, code->end) - TK_MIN(address, code->start) < tk_trampoline_reach;
}

// The kernel's own choice suits a library. A program's heap grows upward from its end, so its
// trampolines go below it.
static uint8_t *map_near(const struct tk_code_range *code, size_t size)
{
	uintptr_t wanted = 0;
	for (uintptr_t distance = FIRST_DISTANCE; distance < tk_trampoline_reach; distance *= 2) {
		uint8_t *memory = tk_memory_map_at(wanted, size);
		if (!memory || is_near((uintptr_t)memory, code))
			return memory;
		tk_memory_unmap(memory, size);
		wanted = page_start(code->start - TK_MIN(distance + size, code->start));
	}
	return NULL;
}

void tk_trampolines_release(struct tk_trampolines *trampolines)
{
	if (trampolines->start)
		tk_memory_unmap(trampolines->start, trampolines->size);
	*trampolines = (struct tk_trampolines){0};
}

static uint8_t *code_of(const struct tk_syscall_site *site, const struct tk_code_range *code)
{
	return (uint8_t *)(site->address + code->bias);
}

static bool lies_in(const struct tk_syscall_site *site, const struct tk_code_range *code)
{
	uintptr_t address = site->address + code->bias;
	return address >= code->start && address < code->end && site->size <= code->end - address &&
	       site->size <= TK_SITE_BYTES;
}

static struct tk_trampoline *trampoline_at(const struct tk_trampolines *all, uint32_t index)
{
	return (struct tk_trampoline *)(all->start + (size_t)index * TK_TRAMPOLINE_BYTES);
}

// Each site's `bytes` become its jump. The code differs from the plan where a debugger has set a
// breakpoint, or the program has patched itself.
static bool write_trampolines(struct tk_syscall_site *sites, uint32_t count,
			      const struct tk_code_range *code, const struct tk_trampolines *all)
{
	for (uint32_t i = 0; i < count; i++) {
		uint8_t jump[TK_SITE_BYTES];
		if (memcmp(code_of(&sites[i], code), sites[i].bytes, sites[i].size) != 0 ||
		    !tk_trampoline_write(trampoline_at(all, i), &sites[i],
					 (uintptr_t)code_of(&sites[i], code), jump)) {
			if (!sites[i].optional)
				return false;
			sites[i].overwritten = 0;
		}
		memcpy(sites[i].bytes, jump, sites[i].overwritten);
	}
	__builtin___clear_cache((char *)all->start, (char *)all->start + all->size);
	return true;
}

static bool write_jumps(const struct tk_syscall_site *sites, uint32_t count,
			const struct tk_code_range *code)
{
	uintptr_t start = page_start((uintptr_t)code_of(&sites[0], code));
	size_t size = (uintptr_t)code_of(&sites[count - 1], code) + sites[count - 1].size - start;
	if (tk_syscall(SYS_mprotect, start, size, code->protection | PROT_READ | PROT_WRITE))
		return false;
	for (uint32_t i = 0; i < count; i++) {
		uint8_t *site = code_of(&sites[i], code);
		if (!sites[i].overwritten)
			continue;
		tk_site_redirect(site, sites[i].bytes, sites[i].overwritten, code->may_be_running);
		__builtin___clear_cache((char *)site, (char *)site + sites[i].overwritten);
	}
	tk_syscall(SYS_mprotect, start, size, code->protection);
	return true;
}

enum tk_obstacle tk_patch(struct tk_patch_plan *plan, const struct tk_code_range *code,
			  struct tk_trampolines *out)
{
	*out = (struct tk_trampolines){0};
	if (plan->failed || plan->incomplete)
		return plan->failed ? TK_OBSTACLE_NO_RESOURCES : TK_OBSTACLE_OWN_SYSTEM_CALLS;
	uint32_t first = 0, count = 0;
	while (first < plan->count && !lies_in(&plan->sites[first], code))
		first++;
	while (first + count < plan->count && lies_in(&plan->sites[first + count], code))
		count++;
	if (!count)
		return TK_OBSTACLE_NONE;

	struct tk_syscall_site *sites = plan->sites + first;
	bool is_needed = false;
	for (uint32_t i = 0; i < count; i++)
		is_needed |= !sites[i].optional;
	out->size = page_start((size_t)count * TK_TRAMPOLINE_BYTES + TK_PAGE_BYTES - 1);
	if (!(out->start = map_near(code, out->size)))
		return is_needed ? TK_OBSTACLE_NO_RESOURCES : TK_OBSTACLE_NONE;
	enum tk_obstacle obstacle = TK_OBSTACLE_NONE;
	if (!(code->protection & PROT_READ) || !write_trampolines(sites, count, code, out))
		obstacle = TK_OBSTACLE_OWN_SYSTEM_CALLS;
	else if (tk_syscall(SYS_mprotect, out->start, out->size, PROT_READ | PROT_EXEC) ||
		 !write_jumps(sites, count, code))
		obstacle = TK_OBSTACLE_READ_ONLY_CODE;
	if (obstacle)
		tk_trampolines_release(out);
	return is_needed ? obstacle : TK_OBSTACLE_NONE;
}
