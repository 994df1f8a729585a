// Opens a URL in the user's browser.
#include "server/browser.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>

#include "base/alloc.h"

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);
	return value && *value;
}

bool tk_browser_is_available(void)
{
	return is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") || is_set("BROWSER");
}

// In a session of its own, so that the Ctrl-C that ends tokay does not close the browser.
static int spawn_apart(char *const *arguments)
{
	sigset_t none;
	sigemptyset(&none);
	posix_spawnattr_t attributes;
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);

	int code =
		posix_spawnp(&(pid_t){0}, arguments[0], &actions, &attributes, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return code;
}

struct tokay_error *tk_browser_open(const char *url)
{
	// By convention it lists commands with colons between, and %s stands for the URL.
	const char *choice = is_set("BROWSER") ? getenv("BROWSER") : "xdg-open";
	TK_AUTO(free) char *command = tk_strndup(choice, strcspn(choice, ":"));
	TK_ARRAY(char *) arguments = {0};
	bool placed = false;
	char *rest = NULL;
	const char *spaces = access(command, X_OK) ? " " : "";
	for (char *word = strtok_r(command, spaces, &rest); word;
	     word = strtok_r(NULL, spaces, &rest)) {
		bool is_url = arguments.count && !strcmp(word, "%s");
		placed |= is_url;
		TK_PUSH(arguments, is_url ? (char *)url : word);
	}
	if (!arguments.count)
		return tk_error("$BROWSER names no command");
	if (!placed)
		TK_PUSH(arguments, (char *)url);
	TK_PUSH(arguments, NULL);

	int code = spawn_apart(arguments.items);
	struct tokay_error *error =
		code ? tk_error_os(code, arguments.items[0], "cannot run") : NULL;
	free(arguments.items);
	return error;
}
