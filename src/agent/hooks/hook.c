// Finds the functions that the hooks stand in for.
#include "agent/hooks/hook.h"

#include <dlfcn.h>

void tk_hooks_resolve(void)
{
	for (struct tk_hook *hook = tk_first_hook; hook < tk_end_hook; hook++)
		if (!hook->real)
			hook->real = dlsym(RTLD_NEXT, hook->name);
}
