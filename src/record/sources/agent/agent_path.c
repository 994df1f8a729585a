// LD_PRELOAD has no way to quote, so an agent under an awkward path is reached through a link.
#include "record/sources/agent/agent_path.h"

#include <errno.h>
#include <inttypes.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/runtime_folder.h"
#include "record/system/capabilities.h"

struct tokay_error *tk_preloadable_agent(char **out)
{
	TK_AUTO(free) char *path = NULL;
	TK_TRY(tk_find_agent(&path));
	if (!strpbrk(path, " :$")) {
		*out = TK_TAKE(path);
		return NULL;
	}
	TK_AUTO(free) char *folder = tk_runtime_folder();
	if (!folder)
		return tk_error("%s: cannot be preloaded from a path with a space, colon or dollar "
				"sign, and no link to it can be made in /tmp",
				path);
	// The link stays, for the next recording and for processes that outlive this one.
	TK_AUTO(free)
	char *link =
		tk_format("%s/agent-%016" PRIx64 ".so", folder, tk_hash_bytes(path, strlen(path)));
	if (symlink(path, link) && errno != EEXIST)
		return tk_error_os(errno, link, "cannot make a link to the agent");
	*out = TK_TAKE(link);
	return NULL;
}
