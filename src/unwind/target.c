// Finds the parts of a binary that a walk reads, and reads the stack.
#include "unwind/target.h"

TK_INLINE struct tk_window segment_window(const Elf64_Phdr *header, uint64_t bias)
{
	uint64_t start = bias + header->p_vaddr;
	uint64_t size = TK_MIN(header->p_filesz, header->p_memsz);
	if (!(header->p_flags & PF_R) || start + size < start)
		return (struct tk_window){0};
	return (struct tk_window){start, start + size, (const uint8_t *)(uintptr_t)start};
}

TK_SIGSAFE void tk_unwind_module_describe(struct tk_unwind_module *module,
					  const Elf64_Phdr *headers, size_t count, uint64_t bias)
{
	*module = (struct tk_unwind_module){.start = UINT64_MAX, .key_offset = module->key_offset};
	for (size_t i = 0; i < count; i++)
		if (headers[i].p_type == PT_GNU_EH_FRAME)
			module->eh_frame_hdr = bias + headers[i].p_vaddr;

	for (const Elf64_Phdr *header = headers; header < headers + count; header++) {
		if (header->p_type != PT_LOAD)
			continue;
		module->start = TK_MIN(module->start, bias + header->p_vaddr);
		module->end = TK_MAX(module->end, bias + header->p_vaddr + header->p_memsz);

		struct tk_window segment = segment_window(header, bias);
		if (module->eh_frame_hdr && tk_window_holds(&segment, module->eh_frame_hdr, 1))
			module->frames = segment;
		if ((header->p_flags & PF_X) &&
		    segment.end - segment.start > module->text.end - module->text.start)
			module->text = segment;
	}
	module->start = TK_MIN(module->start, module->end);
}

TK_SIGSAFE bool tk_stack_reach(struct tk_stack_reader *stack, uint64_t address)
{
	if (tk_window_holds(&stack->window, address, sizeof(uint64_t)))
		return true;
	if (!stack->target->find_stack(stack->target, address, &stack->window))
		stack->window = (struct tk_window){0};
	return tk_window_holds(&stack->window, address, sizeof(uint64_t));
}

TK_SIGSAFE bool tk_stack_read(struct tk_stack_reader *stack, uint64_t address, uint64_t *out)
{
	return tk_stack_reach(stack, address) && tk_window_read(&stack->window, address, out);
}
