// Switches Python's perf trampolines on, by answering its own question about PYTHONPERFSUPPORT.
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wchar.h>

#include "agent/runtimes/perf_map.h"
#include "agent/runtimes/python_guard.h"
#include "agent/runtimes/runtimes.h"
#include "agent/system/redirect.h"
#include "agent/system/symbols.h"
#include "wire/shared.h"

#define SWITCH "PYTHONPERFSUPPORT"

extern const char *Py_GetVersion(void) __attribute__((weak, visibility("default")));

static bool is_ours; // The user did not ask for trampolines.
static int map_fd = -1;

static char *get_variable(const char *name);
static int open_file(const char *path, int flags, mode_t mode);
static FILE *open_stream(int fd, const char *mode);

enum {
	GETENV,
	OPEN,
	FDOPEN
};

static struct tk_hook hooks[] = {
	[GETENV] = {"getenv", get_variable},
	[OPEN] = {"open64", open_file},
	[FDOPEN] = {"fdopen", open_stream},
	{"open", open_file},
};

#define REAL(row, like) ((__typeof__(&(like)))hooks[row].real)

static char *get_variable(const char *name)
{
	return is_ours && !strcmp(name, SWITCH) ? "1" : REAL(GETENV, get_variable)(name);
}

// Python opens the map with these flags, which its `os` module would hardly be given, and hands the
// descriptor straight to fdopen.
static int open_file(const char *path, int flags, mode_t mode)
{
	const int map_flags = O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW;
	if ((flags & map_flags) != map_flags || !tk_perf_map_is_path(path))
		return REAL(OPEN, open_file)(path, flags, mode);
	return map_fd = is_ours ? tk_perf_map_decoy() : REAL(OPEN, open_file)(path, flags, mode);
}

static FILE *open_stream(int fd, const char *mode)
{
	static const struct tk_perf_map_watcher none,
		guard = {tk_python_guard_raise, tk_python_guard_end};
	FILE *stream = NULL;
	if (fd >= 0 && fd == map_fd) {
		map_fd = -1;
		stream = is_ours ? tk_perf_map_open(-1, &guard) : tk_perf_map_open(fd, &none);
	}
	if (stream && is_ours)
		close(fd);
	return stream ? stream : REAL(FDOPEN, open_stream)(fd, mode);
}

struct options {
	bool ignores_environment;
	bool asks_for_map;
};

static struct options read_options(char *const *argv)
{
	struct options options = {0};
	for (size_t i = 1; argv[0] && argv[i] && *argv[i] == '-' && argv[i][1]; i++) {
		if (argv[i][1] == '-')
			continue;
		const char *flags = argv[i] + 1, *last = flags + strcspn(flags, "cmWX");
		options.ignores_environment |= flags + strcspn(flags, "EI") < last;
		if (*last == 'c' || *last == 'm')
			break;
		const char *value = !*last ? "" : last[1] ? last + 1 : argv[++i];
		if (!value)
			break;
		options.asks_for_map |= *last == 'X' && !strncmp(value, "perf", 4);
	}
	return options;
}

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);
	return value && *value && strcmp(value, "0") != 0;
}

// Python would fail to start where this is forbidden.
static bool may_generate_code(void)
{
	void *page = mmap(NULL, TK_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);
	bool may = page != MAP_FAILED && !mprotect(page, TK_PAGE_BYTES, PROT_READ | PROT_EXEC);
	if (page != MAP_FAILED)
		munmap(page, TK_PAGE_BYTES);
	return may;
}

static bool has_trampolines(const char *version)
{
	char *rest;
	long major = strtol(version, &rest, 10);
	return major > 3 || (major == 3 && *rest && strtol(rest + 1, NULL, 10) >= 12);
}

void tk_python_prepare(char *const *argv)
{
	if (!Py_GetVersion)
		return;
	const char *version = Py_GetVersion();
	if (!has_trampolines(version)) {
		tk_perf_map_note(TK_CODE_OLD_PYTHON, 0, version);
		return;
	}
	struct options options = read_options(argv);
	bool users =
		options.asks_for_map || (!options.ignores_environment &&
					 (is_set(SWITCH) || is_set("PYTHON_PERF_JIT_SUPPORT")));
	// Trampolines would switch its JIT off, and the guard needs the GIL.
	bool can = !users && !is_set("PYTHON_JIT") && !strstr(version, "free-threading") &&
		   may_generate_code() && tk_python_guard_load();
	void (*add_option)(const wchar_t *) = tk_symbol_next("PySys_AddXOption");
	if ((!users && !can) || !tk_redirect_binary(Py_GetVersion, hooks, TK_COUNT(hooks)))
		return;
	is_ours = can;
	if (is_ours && options.ignores_environment && add_option)
		add_option(L"perf");
}

void tk_python_note_fork(void)
{
	if (is_ours)
		tk_python_guard_lower();
}
