// Finds the functions that the hooks stand in for.
#include "agent/hook.h"

#include <dlfcn.h>

extern struct tk_hook first_hook[] __asm__("__start_tk_hooks")
	__attribute__((visibility("hidden")));
extern struct tk_hook end_hook[] __asm__("__stop_tk_hooks") __attribute__((visibility("hidden")));

void tk_hooks_resolve(void)
{
	for (struct tk_hook *hook = first_hook; hook < end_hook; hook++)
		if (!hook->real)
			hook->real = dlsym(RTLD_NEXT, hook->name);
}
