// Counts the calls of dlclose under way, during which a stack walk must not read a library at an
// address that it has only guessed.
#include "agent/session/modules.h"
#include "agent/system/hook.h"

// dlopen searches by its caller's address, and so cannot be wrapped. dlclose can.
TK_HOOK(int, dlclose, (void *handle))
{
	if (!TK_REAL(dlclose))
		return -1;
	tk_unloads_under_way++;
	int result = TK_REAL(dlclose)(handle);
	tk_unloads_under_way--;
	return result;
}
