// Switches V8's perf map on in Node, through V8's own API.
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "agent/runtimes/perf_map.h"
#include "agent/runtimes/runtimes.h"
#include "agent/system/redirect.h"

// v8::V8::SetFlagsFromCommandLine. Asked to remove the flags, it passes over those it does not
// know.
extern void set_v8_flags(int *argc, char **argv,
			 bool removes) __asm__("_ZN2v82V823SetFlagsFromCommandLineEPiPPcb")
	__attribute__((weak, visibility("default")));

// What the user's own options ask for.
static struct {
	bool map;
	bool log;
	bool profiler;         // V8's own.
	bool no_flags_of_ours; // V8 or Node would refuse them, or they might cost the user a log.
} wants;

static FILE *open_stream(const char *path, const char *mode);

static struct tk_hook hooks[] = {{"fopen64", open_stream}, {"fopen", open_stream}};

static ssize_t discard(void *cookie, const char *bytes, size_t size)
{
	tk_stream_drop_decoy(*(FILE **)cookie);
	return (ssize_t)size;
}

static int close_nowhere(void *cookie)
{
	tk_stream_drop_decoy(*(FILE **)cookie);
	free(cookie);
	return 0;
}

static FILE *open_nowhere(void)
{
	FILE **cookie = malloc(sizeof(FILE *));
	cookie_io_functions_t functions = {.write = discard, .close = close_nowhere};
	if (!cookie || !(*cookie = fopencookie(cookie, "w", functions))) {
		free(cookie);
		return NULL;
	}
	setlinebuf(*cookie);
	tk_stream_add_decoy(*cookie);
	return *cookie;
}

static FILE *open_stream(const char *path, const char *mode)
{
	// The map implies a log. With no stream at all, V8 would write that to standard output.
	if (path && *mode == 'w' && !wants.log && !fnmatch("isolate-0x*-v8.log", path, 0))
		return open_nowhere();
	if (path && *mode == 'w' && tk_perf_map_is_path(path)) {
		int fd = wants.map ? open(path, O_RDWR | O_CREAT | O_TRUNC, 0666) : -1;
		FILE *stream = tk_perf_map_open(fd, &(struct tk_perf_map_watcher){0});
		if (stream) {
			tk_stream_add_decoy(stream);
			return stream;
		}
		if (fd >= 0)
			close(fd);
	}
	return ((__typeof__(&open_stream))hooks[0].real)(path, mode);
}

static bool concerns_log(const char *option)
{
	return !fnmatch("--prof*", option, 0) || !fnmatch("--log*", option, 0) ||
	       !fnmatch("--perf[-_]*", option, 0);
}

static void read_option(const char *option)
{
	wants.map |= !fnmatch("--perf[-_]basic[-_]prof*", option, 0);
	wants.log |= concerns_log(option);
	wants.profiler |= !fnmatch("--prof*", option, 0) || !fnmatch("--cpu[-_]prof*", option, 0) ||
			  !fnmatch("--inspect*", option, 0);
	static const char *const refusing[] = {"--jitless*", "--lite[-_]mode*", "--*snapshot-blob*",
					       "--build-s*", "--experimental-sea-config*"};
	for (size_t i = 0; i < TK_COUNT(refusing); i++)
		wants.no_flags_of_ours |= !fnmatch(refusing[i], option, 0);
}

static bool takes_value(const char *option)
{
	static const char *const names[] = {
		"-r",           "--require",  "--import",    "--loader", "--title",
		"-e",           "--eval",     "-p",          "--print",  "-C",
		"--conditions", "--env-file", "--input-type"};
	for (size_t i = 0; i < TK_COUNT(names); i++)
		if (!strcmp(option, names[i]))
			return true;
	return false;
}

static void read_options(char *const *argv)
{
	// What follows the script's name is the script's. After an option that is not known here, a
	// word may be either that name or the option's value.
	bool in_doubt = false;
	for (size_t i = 1; argv[0] && argv[i] && strcmp(argv[i], "--") != 0; i++) {
		if (*argv[i] == '-' && in_doubt)
			wants.no_flags_of_ours |= concerns_log(argv[i]);
		if (*argv[i] == '-')
			read_option(argv[i]);
		else if (*argv[i - 1] != '-' || i == 1 || strchr(argv[i - 1], '='))
			break;
		else
			in_doubt |= !takes_value(argv[i - 1]);
	}
	const char *rest = getenv("NODE_OPTIONS");
	while (rest && (rest = strstr(rest, "--"))) {
		read_option(rest);
		rest += strcspn(rest, " ");
	}
}

// Programs that embed Node, or are packed into it, often bring code that was compiled under V8's
// flags as they were.
static bool is_node_itself(void)
{
	char path[PATH_MAX] = "";
	return readlink("/proc/self/exe", path, sizeof path - 1) > 0 &&
	       (!fnmatch("*/node", path, 0) || !fnmatch("*/nodejs", path, 0) ||
		!fnmatch("*/node-[0-9][0-9]", path, 0) || !fnmatch("*/node[0-9][0-9]", path, 0));
}

void tk_node_prepare(char *const *argv)
{
	if (!set_v8_flags || !is_node_itself())
		return;
	read_options(argv);
	if (wants.no_flags_of_ours || !tk_redirect_binary(set_v8_flags, hooks, TK_COUNT(hooks)) ||
	    wants.map)
		return;
	// Without the second, V8 runs a copy of its builtins that the map leaves out. The third
	// gives each function code of its own from its first call. So would
	// --interpreted-frames-native-stack, but with that V8's own profiler takes a lock in its
	// signal handler, and can deadlock.
	char *flags[] = {"node", "--perf-basic-prof", "--no-short-builtin-calls",
			 "--always-sparkplug"};
	set_v8_flags(&(int){(int)TK_COUNT(flags) - wants.profiler}, flags, true);
}
