// Tells walks that a library may be going, so that they follow no guessed address into it.
#include "agent/session/modules.h"
#include "agent/system/hook.h"

// Unlike dlopen, it does not care who calls it.
TK_HOOK(int, dlclose, (void *handle))
{
	if (!TK_REAL(dlclose))
		return -1;
	tk_unloads_under_way++;
	int result = TK_REAL(dlclose)(handle);
	tk_unloads_under_way--;
	return result;
}
