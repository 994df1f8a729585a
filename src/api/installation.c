// Finds the agent and the tokay program that were installed with this library.
#include "api/installation.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/error.h"
#include "api/thread.h"
#include "wire/program.h"

#pragma weak tokay_agent_connect

static const char *own_path;

void tk_installation_locate(void)
{
	struct dl_find_object self;
	if (_dl_find_object(tk_installation_locate, &self))
		return;
	own_path = self.dlfo_link_map->l_name;
	if (*own_path != '/')
		own_path = realpath(own_path, NULL);
}

static void connect_to(void *handle)
{
	__typeof__(&tokay_agent_connect) connect = dlsym(handle, "tokay_agent_connect");
	if (connect)
		connect(&tk_link);
}

static int look_for_agent(struct dl_phdr_info *info, size_t size, void *out)
{
	const char *slash = strrchr(info->dlpi_name, '/');
	bool found = slash && !strcmp(slash + 1, TK_AGENT_FILE);
	if (found)
		*(const char **)out = info->dlpi_name;
	return found;
}

// One that came by dlopen, as into a JVM, is not in the loader's global scope.
void tk_installation_find_agent(void)
{
	const char *path = NULL;
	if (tokay_agent_connect)
		tokay_agent_connect(&tk_link);
	else if (dl_iterate_phdr(look_for_agent, &path))
		connect_to(dlopen(path, RTLD_LAZY | RTLD_NOLOAD));
}

static const char *find(const char *relative, char path[PATH_MAX])
{
	char folder[PATH_MAX];
	if (!own_path || !realpath(own_path, folder))
		return tk_fail("cannot find where libtokay is installed");
	*strrchr(folder, '/') = 0;
	if (snprintf(path, PATH_MAX, "%s/%s", folder, relative) >= PATH_MAX || access(path, F_OK))
		return tk_fail("%s/%s: cannot find it; libtokay needs the rest of tokay to record",
			       folder, relative);
	return NULL;
}

// These runtimes keep signals and their stacks to themselves.
static const char *check_runtime(const char *agent_path)
{
	static const char *const sanitizers[] = {"__asan_init", "__tsan_init", "__msan_init",
						 "__lsan_init"};
	enum tk_obstacle obstacle = tk_program_obstacle("/proc/self/exe", agent_path);
	for (size_t i = 0; i < TK_COUNT(sanitizers); i++)
		if (dlsym(RTLD_DEFAULT, sanitizers[i]))
			obstacle = TK_OBSTACLE_SANITIZER;
	dlerror();
	if (obstacle != TK_OBSTACLE_SANITIZER && obstacle != TK_OBSTACLE_GO)
		return NULL;
	return tk_fail("a program with %s cannot record itself; `tokay record` can sample it",
		       obstacle == TK_OBSTACLE_GO ? "Go's runtime" : "a sanitizer");
}

const char *tk_installation_load_agent(void)
{
	char path[PATH_MAX];
	if (tk_link.agent)
		return NULL;
	const char *error = find("tokay/" TK_AGENT_FILE, path);
	if (error || (error = check_runtime(path)))
		return error;
	const char *loaded = NULL;
	if (!tokay_agent_connect && !dl_iterate_phdr(look_for_agent, &loaded)) {
		void *handle = dlopen(path, RTLD_NOW);
		if (!handle)
			return tk_fail("%s", dlerror());
		connect_to(handle);
	} else {
		tk_installation_find_agent();
	}
	return tk_link.agent ? NULL
			     : tk_fail("this process has the agent of another version of tokay, or "
				       "a second copy of libtokay");
}

const char *tk_installation_program(char path[PATH_MAX])
{
	return find("../bin/tokay", path);
}
