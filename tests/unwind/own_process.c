// This process as the target of a walk: modules from the loader, stacks from /proc/self/maps.
#include "own_process.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct tk_unwind_module modules[64];
static size_t module_count;
static struct tk_window stacks[256];
static size_t stack_count;

static const struct tk_unwind_module *find_module(struct tk_unwind_target *target, uint64_t address)
{
	for (size_t i = 0; i < module_count; i++)
		if (address >= modules[i].start && address < modules[i].end)
			return &modules[i];
	return NULL;
}

static bool find_stack(struct tk_unwind_target *target, uint64_t address, struct tk_window *out)
{
	for (size_t i = stack_count; i--;) {
		*out = stacks[i];
		if (tk_window_holds(out, address, 1))
			return true;
	}
	return false;
}

static int add_module(struct dl_phdr_info *info, size_t size, void *unused)
{
	tk_unwind_module_describe(&modules[module_count++], info->dlpi_phdr, info->dlpi_phnum,
				  info->dlpi_addr);
	return module_count == TK_COUNT(modules);
}

static void add_stacks(FILE *maps)
{
	uint64_t previous_end = 0;
	char line[4200];
	while (stack_count < TK_COUNT(stacks) && fgets(line, sizeof line, maps)) {
		char *rest;
		uint64_t start = strtoull(line, &rest, 16);
		uint64_t end = strtoull(rest + 1, &rest, 16);
		if (strstr(rest, "[stack]")) // It grows when touched.
			start = TK_MAX(previous_end, end - (7U << 20));
		if (!strncmp(rest, " rw", 3))
			stacks[stack_count++] = (struct tk_window){start, end, (uint8_t *)start};
		previous_end = end;
	}
}

struct tk_unwind_target *own_process_scan(void)
{
	static struct tk_rule_cache cache;
	static struct tk_unwind_target target = {find_module, find_stack, &cache};
	module_count = stack_count = 0;
	dl_iterate_phdr(add_module, NULL);
	FILE *maps = fopen("/proc/self/maps", "re");
	if (!maps)
		abort();
	add_stacks(maps);
	fclose(maps);
	return &target;
}
