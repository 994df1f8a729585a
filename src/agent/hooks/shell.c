// Follows system and popen. They start their shell inside libc, where no hook sees it, and with
// `environ`, which other threads may be reading. So that shell is told to become one with the
// agent.
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/hooks/exec.h"
#include "agent/hooks/hook.h"
#include "agent/session.h"
#include "agent/signals/mask.h"
#include "wire/program.h"

#define SHELL "/bin/sh"

enum {
	// Well under the kernel's limit on one argument.
	MAX_COMMAND_BYTES = 64 * 1024,
};

struct shell_call {
	void (*run)(struct shell_call *call, const char *command);
	const char *mode;
	FILE *stream;
	int status;
};

static size_t quoted_size(const char *text)
{
	size_t size = sizeof "'' ";
	for (; *text; text++)
		size += *text == '\'' ? 4 : 1;
	return size;
}

static char *put_quoted(char *at, const char *text)
{
	for (*at++ = '\''; *text; text++)
		at = *text == '\'' ? stpcpy(at, "'\\''") : mempcpy(at, text, 1);
	return stpcpy(at, "' ");
}

static void run(struct shell_call *call, const char *command)
{
	bool handed_over = tk_mask_hand_over(false);
	call->run(call, command);
	if (handed_over)
		tk_mask_adopt(true);
}

static void follow(struct shell_call *call, const char *command, size_t room_size)
{
	struct tk_settings settings = tk_session.settings;
	settings.previous_image = 0;
	char *room[room_size];
	char **added = tk_settings_inject(environ, tk_session.agent_path, &settings, room);
	while (added[TK_ADDED_VARIABLES])
		added++;

	char script[sizeof "export ; exec " SHELL " -c sh" + quoted_size(added[0]) +
		    quoted_size(added[1]) + quoted_size(command)];
	char *at = put_quoted(put_quoted(stpcpy(script, "export "), added[0]), added[1]);
	stpcpy(put_quoted(stpcpy(at, "; exec " SHELL " -c "), command), "sh");
	run(call, script);
}

static void start_shell(struct shell_call *call, const char *command)
{
	size_t size = command ? quoted_size(command) : SIZE_MAX;
	size_t room_size = size < MAX_COMMAND_BYTES ? tk_exec_room(environ, size) : 0;
	int saved_errno = errno;
	bool followed = room_size && !tk_program_obstacle(SHELL, tk_session.agent_path);
	errno = saved_errno;
	if (followed)
		follow(call, command, room_size);
	else
		run(call, command);
}

static void run_system(struct shell_call *call, const char *command);
static void run_popen(struct shell_call *call, const char *command);

TK_HOOK(int, system, (const char *command))
{
	struct shell_call call = {.run = run_system};
	start_shell(&call, command);
	return call.status;
}

TK_HOOK(FILE *, popen, (const char *command, const char *mode))
{
	struct shell_call call = {.run = run_popen, .mode = mode};
	start_shell(&call, command);
	return call.stream;
}

static void run_system(struct shell_call *call, const char *command)
{
	call->status = TK_REAL(system)(command);
}

static void run_popen(struct shell_call *call, const char *command)
{
	call->stream = TK_REAL(popen)(command, call->mode);
}
