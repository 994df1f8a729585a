// Loads libcurl when a server is first needed.
#include "fleet/curl.h"

#include <dlfcn.h>

static struct tokay_error *missing(void)
{
	return tk_error("a fleet needs libcurl (on Debian, libcurl4): %s", dlerror());
}

struct tokay_error *tk_curl_load(struct tk_curl *out)
{
	void *library = dlopen("libcurl.so.4", RTLD_LAZY | RTLD_LOCAL);
	if (!library)
		return missing();
#define LOAD(name)                                 \
	out->name = dlsym(library, "curl_" #name); \
	if (!out->name)                            \
		return missing();
	TK_CURL_FUNCTIONS(LOAD)
#undef LOAD
	return out->global_init(CURL_GLOBAL_DEFAULT) ? tk_error("libcurl cannot start") : NULL;
}
