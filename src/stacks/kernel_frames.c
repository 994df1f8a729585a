// Names the kernel's functions from /proc/kallsyms.
#include "stacks/kernel_frames.h"

#include <stdio.h>

#include "base/search.h"

enum {
	// The list gives no sizes. Code that lies further on was loaded since it was read.
	LONGEST_FUNCTION_BYTES = 256 << 10,
};

struct symbol {
	uint64_t address;
	const char *name; // NULL if it is not code.
	uint32_t line;
	bool in_module;
	tk_frame_id frame;
};

struct tk_kernel_frames {
	struct tk_profile *profile;
	TK_ARRAY(struct symbol) symbols; // By address.
	struct tk_arena names;
};

// Of several names for one address, the last is used, as perf does.
static int by_address(const void *a, const void *b)
{
	const struct symbol *x = a, *y = b;
	if (x->address != y->address)
		return x->address < y->address ? -1 : 1;
	return (x->line > y->line) - (x->line < y->line);
}

// "ffffffff81000000 T _stext", and perhaps a module's name. Hidden addresses read as 0.
// Closes `file`, which may be NULL.
static struct tk_kernel_frames *read_symbols(struct tk_profile *profile, FILE *file)
{
	struct tk_kernel_frames *kernel = TK_NEW(struct tk_kernel_frames, 1);
	kernel->profile = profile;
	if (!file)
		return kernel;
	TK_AUTO(free) char *line = NULL;
	for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
		char *at;
		uint64_t address = strtoull(line, &at, 16);
		if (!address || strnlen(at, 4) < 4)
			continue;
		// What follows a dot is the compiler's, as in "read.constprop.0".
		const char *name =
			strchr("tTwW", at[1])
				? tk_arena_strndup(&kernel->names, at + 3, strcspn(at + 3, ".\t\n"))
				: NULL;
		TK_PUSH(kernel->symbols, {address, name, (uint32_t)kernel->symbols.count,
					  strchr(at, '[') != NULL, TK_NO_FRAME});
	}
	fclose(file);
	if (kernel->symbols.count)
		qsort(kernel->symbols.items, kernel->symbols.count, sizeof(struct symbol),
		      by_address);
	return kernel;
}

struct tk_kernel_frames *tk_kernel_frames_parse(struct tk_profile *profile, struct tk_cursor text)
{
	size_t size = tk_cursor_left(&text);
	return read_symbols(profile, size ? fmemopen((void *)text.at, size, "r") : NULL);
}

struct tk_kernel_frames *tk_kernel_frames_create(struct tk_profile *profile)
{
	struct tk_kernel_frames *kernel = read_symbols(profile, fopen("/proc/kallsyms", "re"));
	if (!kernel->symbols.count)
		tk_profile_warn(profile, "the kernel's functions have no names: /proc/kallsyms is "
					 "hidden; see kernel.kptr_restrict");
	return kernel;
}

void tk_kernel_frames_destroy(struct tk_kernel_frames *kernel)
{
	if (!kernel)
		return;
	free(kernel->symbols.items);
	tk_arena_release(&kernel->names);
	free(kernel);
}

void tk_kernel_frames_forget(struct tk_kernel_frames *kernel)
{
	for (size_t i = 0; kernel && i < kernel->symbols.count; i++)
		kernel->symbols.items[i].frame = TK_NO_FRAME;
}

uint64_t tk_kernel_symbol_address(const struct tk_kernel_frames *kernel, const char *name)
{
	for (size_t i = 0; i < kernel->symbols.count; i++)
		if (kernel->symbols.items[i].name && !strcmp(kernel->symbols.items[i].name, name))
			return kernel->symbols.items[i].address;
	return 0;
}

void tk_kernel_frames_relocate(struct tk_kernel_frames *kernel, uint64_t distance)
{
	size_t kept = 0;
	for (size_t i = 0; i < kernel->symbols.count; i++) {
		struct symbol symbol = kernel->symbols.items[i];
		symbol.address += distance;
		if (symbol.name && !symbol.in_module)
			kernel->symbols.items[kept++] = symbol;
	}
	kernel->symbols.count = kept;
}

tk_frame_id tk_kernel_frame(struct tk_kernel_frames *kernel, uint64_t address)
{
	size_t low = TK_LOWER_BOUND(i, kernel->symbols.count,
				    kernel->symbols.items[i].address <= address);
	struct symbol *symbol = low ? &kernel->symbols.items[low - 1] : NULL;
	if (!symbol || !symbol->name || address - symbol->address > LONGEST_FUNCTION_BYTES)
		return tk_kernel_frame_named(kernel->profile, NULL);
	if (symbol->frame.i == TK_NONE)
		symbol->frame = tk_kernel_frame_named(kernel->profile, symbol->name);
	return symbol->frame;
}
