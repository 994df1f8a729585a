// Loads libmicrohttpd when a server starts.
#include "server/microhttpd.h"

#include <dlfcn.h>

static struct tokay_error *missing(void)
{
	return tk_error("the viewer needs libmicrohttpd (on Debian, libmicrohttpd12): %s",
			dlerror());
}

struct tokay_error *tk_microhttpd_load(struct tk_microhttpd *out)
{
	void *library = dlopen("libmicrohttpd.so.12", RTLD_LAZY | RTLD_LOCAL);
	if (!library)
		return missing();
#define LOAD(name)                                \
	out->name = dlsym(library, "MHD_" #name); \
	if (!out->name)                           \
		return missing();
	TK_MICROHTTPD_FUNCTIONS(LOAD)
#undef LOAD
	return NULL;
}
