// Names the kernel's functions from /proc/kallsyms.
#include "stacks/kernel_frames.h"

#include <stdio.h>

#define KERNEL_NAME "[kernel]"

enum {
	// The list gives no sizes. Code that lies further on was loaded since it was read.
	LONGEST_FUNCTION_BYTES = 256 << 10,
};

struct symbol {
	uint64_t address;
	const char *name; // NULL if it is not code.
	tk_frame_id frame;
};

struct tk_kernel_frames {
	struct tk_profile *profile;
	TK_ARRAY(struct symbol) symbols; // By address.
	struct tk_arena names;
};

static int by_address(const void *a, const void *b)
{
	const struct symbol *x = a, *y = b;
	return (x->address > y->address) - (x->address < y->address);
}

// "ffffffff81000000 T _stext", and perhaps a module's name. Hidden addresses read as 0.
static void read_symbols(struct tk_kernel_frames *kernel, FILE *file)
{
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
		TK_PUSH(kernel->symbols, {address, name, TK_NO_FRAME});
	}
}

struct tk_kernel_frames *tk_kernel_frames_create(struct tk_profile *profile)
{
	struct tk_kernel_frames *kernel = TK_NEW(struct tk_kernel_frames, 1);
	kernel->profile = profile;
	FILE *file = fopen("/proc/kallsyms", "re");
	if (file) {
		read_symbols(kernel, file);
		fclose(file);
	}
	if (kernel->symbols.count)
		qsort(kernel->symbols.items, kernel->symbols.count, sizeof(struct symbol),
		      by_address);
	else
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

static tk_frame_id intern(struct tk_kernel_frames *kernel, const char *name, uint32_t flags)
{
	struct tk_profile *profile = kernel->profile;
	tk_string_id path = tk_intern(profile, KERNEL_NAME);
	tk_library_id library = tk_libraries_intern(
		&profile->libraries, (struct tk_library){.name = path, .path = path});
	struct tk_func func = {
		.name = tk_intern(profile, name), .library = library, .flags = flags};
	struct tk_frame frame = tk_frame_of(tk_funcs_intern(&profile->funcs, func));
	frame.library = library;
	return tk_frames_intern(&profile->frames, frame);
}

tk_frame_id tk_kernel_frame(struct tk_kernel_frames *kernel, uint64_t address)
{
	size_t low = 0;
	for (size_t high = kernel->symbols.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (kernel->symbols.items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	struct symbol *symbol = low ? &kernel->symbols.items[low - 1] : NULL;
	if (!symbol || !symbol->name || address - symbol->address > LONGEST_FUNCTION_BYTES)
		return intern(kernel, KERNEL_NAME, TK_FUNC_UNNAMED);
	if (symbol->frame.i == TK_NONE)
		symbol->frame = intern(kernel, symbol->name, 0);
	return symbol->frame;
}
