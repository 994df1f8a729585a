// Fetches files from the servers in DEBUGINFOD_URLS.
//
// The client library brings in curl and some thirty others, which take longer to load than most
// commands take to run, so it is loaded only for the first download.
#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"

#define FUNCTIONS(F) \
	F(begin)     \
	F(end)       \
	F(find_debuginfo) F(find_executable) F(set_progressfn) F(set_user_data) F(get_user_data)

enum {
	PATIENCE_S = 2
};

static struct {
#define DECLARE(name) __typeof__(debuginfod_##name) *(name);
	FUNCTIONS(DECLARE)
	bool loaded;
} library;

static void load_library(void)
{
	void *handle = dlopen("libdebuginfod.so.1", RTLD_LAZY);
	library.loaded = handle;
#define LOAD(name) \
	library.loaded = library.loaded && (library.name = dlsym(handle, "debuginfod_" #name));
	FUNCTIONS(LOAD)
	if (!library.loaded)
		tk_log(TK_LOG_WARNING,
		       "DEBUGINFOD_URLS is set, but libdebuginfod is not installed");
}

static int should_stop(debuginfod_client *client, long done, long total)
{
	struct tk_debuginfod *servers = library.get_user_data(client);
	// Some distributions set DEBUGINFOD_URLS for all users, so tell them what the delay is.
	if (!servers->told_of_wait && time(NULL) - servers->started > PATIENCE_S) {
		servers->told_of_wait = true;
		tk_log(TK_LOG_NOTE, "downloading symbols; set DEBUGINFOD_URLS= to do without");
	}
	return servers->cancelled;
}

static bool start_client(struct tk_debuginfod *servers)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	if (!urls || !urls[strspn(urls, " ")])
		return false;
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, load_library);
	if (!library.loaded || !(servers->client = library.begin()))
		return false;
	library.set_user_data(servers->client, servers);
	library.set_progressfn(servers->client, should_stop);
	return true;
}

char *tk_debuginfod_fetch(struct tk_debuginfod *servers, enum tk_debuginfod_kind kind,
			  const char *build_id)
{
	if (!*build_id || servers->cancelled || (!servers->client && !start_client(servers)))
		return NULL;
	tk_log(TK_LOG_VERBOSE, "asking debuginfod for build %s", build_id);
	__auto_type find =
		kind == TK_DEBUGINFOD_EXECUTABLE ? library.find_executable : library.find_debuginfo;
	char *path = NULL;
	servers->started = time(NULL);
	int fd = find(servers->client, (const unsigned char *)build_id, 0, &path);
	// Otherwise every library would wait for its own timeout.
	if (fd == -ETIME || fd == -ECONNREFUSED || fd == -EHOSTUNREACH) {
		tk_log(TK_LOG_WARNING, "going on without debuginfod: %s", strerror(-fd));
		servers->cancelled = true;
	}
	if (fd < 0)
		return NULL;
	close(fd);
	return path;
}

void tk_debuginfod_release(struct tk_debuginfod *servers)
{
	if (servers->client)
		library.end(servers->client);
	servers->client = NULL;
}
