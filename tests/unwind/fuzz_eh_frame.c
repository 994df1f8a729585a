// Walks a stack in a process that is made of the input. It must end, and read nothing else.
#include "fuzz_eh_frame.h"

#include <stdlib.h>

#include "unwind/cfi.h"
#include "unwind/walk.h"

static struct tk_unwind_module module;

static const struct tk_unwind_module *find_module(struct tk_unwind_target *target, uint64_t address)
{
	return address - module.start < module.end - module.start ? &module : NULL;
}

static bool find_stack(struct tk_unwind_target *target, uint64_t address, struct tk_window *out)
{
	*out = module.frames;
	return true;
}

static void walk_from(uint64_t pc, uint64_t size)
{
	static struct tk_rule_cache cache;
	struct tk_unwind_target target = {find_module, find_stack, &cache};
	struct tk_regs regs = {.known = 0xffff, .pc = pc};
	for (unsigned i = 0; i < 16; i++)
		regs.value[i] = module.start + size / 2 + 8UL * i;

	// Each of the 64 leaps that a walk may make can be followed by a climb of the whole stack.
	struct tk_walk walk;
	tk_walk_start(&walk, &target, &regs);
	for (uint64_t frames = 0; tk_walk_next(&walk); frames++)
		if (frames > 66 * (size + 1))
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	enum {
		BASE = 0x1000
	};
	if (size < 2)
		return 0;
	struct tk_window all = {BASE, BASE + size - 1, data + 1};
	module = (struct tk_unwind_module){
		.start = BASE,
		.end = BASE + 0x10000,
		.key_offset = module.key_offset + (1U << 20),
		.eh_frame_hdr = BASE,
		.frames = all,
	};
	uint64_t pc = BASE + data[0];
	walk_from(pc, size);

	module.key_offset += 1U << 20;
	module.text = all;
	walk_from(pc, size);
	walk_from(pc, size);

	struct tk_fde fde;
	struct tk_row row;
	uint64_t depth;
	if (tk_fde_find(&module, pc, &fde))
		tk_cfi_find_frame_setup(&fde, &row);
	tk_cpu_measure_frame(&all, BASE, all.end, pc, &depth);
	tk_cpu_stub_pointer(&all, pc);
	return 0;
}
