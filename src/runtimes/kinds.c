// Lists the runtimes, and recognises their binaries.
#include "runtimes/kinds.h"

#define ROW(name) extern const struct tk_runtime_kind tk_runtime_##name;
#include "runtime_table.inc"
#undef ROW

const struct tk_runtime_kind *const tk_runtime_kinds[] = {
#define ROW(name) &tk_runtime_##name,
#include "runtime_table.inc"
#undef ROW
	NULL,
};
_Static_assert(TK_COUNT(tk_runtime_kinds) <= TK_MAX_RUNTIMES + 1, "raise TK_MAX_RUNTIMES");

unsigned tk_runtime_index(const struct tk_runtime_kind *kind)
{
	unsigned index = 0;
	while (tk_runtime_kinds[index] && tk_runtime_kinds[index] != kind)
		index++;
	return index;
}

TK_SIGSAFE unsigned tk_runtimes_in_binary(struct tk_process_memory *memory,
					  const struct tk_runtime_binary *binary,
					  bool skips_scripts)
{
	unsigned found = 0;
	for (unsigned i = 0; tk_runtime_kinds[i]; i++)
		if (!(skips_scripts && tk_runtime_kinds[i]->is_script) &&
		    tk_exported_symbol(memory, binary, tk_runtime_kinds[i]->symbol))
			found |= 1U << i;
	return found;
}
