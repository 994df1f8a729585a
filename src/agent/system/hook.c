// Finds the functions that the hooks stand in for.
#include "agent/system/hook.h"

#include "agent/system/symbols.h"

void *tk_hook_resolve(struct tk_hook *hook)
{
	return hook->real = tk_symbol_next(hook->name);
}

void tk_hooks_resolve(void)
{
	for (struct tk_hook *hook = tk_first_hook; hook < tk_end_hook; hook++)
		if (!hook->real)
			tk_hook_resolve(hook);
}
