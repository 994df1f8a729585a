// What the library does when it is loaded, when the process forks, and when it exits.
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/control.h"
#include "api/helper.h"
#include "api/installation.h"
#include "api/thread.h"

enum {
	MOST_WORDS = 64,
};

// "%p" becomes the process id.
static char *output_option(const char *output)
{
	if (!output || !*output)
		output = "profile.tokay";
	const char *place = strstr(output, "%p");
	char *option;
	int length = place ? asprintf(&option, "--output=%.*s%d%s", (int)(place - output), output,
				      getpid(), place + 2)
			   : asprintf(&option, "--output=%s", output);
	return length < 0 ? NULL : option;
}

static const char *start_from_environment(void)
{
	const char *given = secure_getenv("TOKAY_OPTIONS");
	char *output = output_option(secure_getenv("TOKAY_OUTPUT"));
	char *text = strdup(given ? given : ""), *rest = text;
	const char *words[MOST_WORDS + 1] = {output};
	size_t count = 1;
	while (text && count < MOST_WORDS && (words[count] = strtok_r(rest, " \t\n", &rest)))
		count++;
	const char *error = !output || !text      ? "out of memory"
			    : count == MOST_WORDS ? "TOKAY_OPTIONS is too long"
						  : tk_start_with(words);
	free(output);
	free(text);
	return error;
}

static void after_fork(void)
{
	tk_threads_forget_others();
	tk_control_reset();
}

__attribute__((constructor(101))) static void begin(int argc, char **argv)
{
	int saved_errno = errno;
	tk_command = argv;
	tk_threads_prepare();
	tk_installation_locate();
	tk_installation_find_agent();
	pthread_atfork(NULL, NULL, after_fork);

	// A child that inherits the variable is in its parent's recording already.
	const char *startup = secure_getenv("TOKAY_STARTUP");
	bool wanted = startup && *startup && strcmp(startup, "0") != 0 && !tokay_is_recording();
	const char *error = wanted ? start_from_environment() : NULL;
	if (error)
		dprintf(STDERR_FILENO, "tokay: TOKAY_STARTUP: %s\n", error);
	// One that is not, or that starts after the recording has stopped, must not replace the
	// file.
	if (wanted)
		unsetenv("TOKAY_STARTUP");
	errno = saved_errno;
}

// After a crash the helper completes the file by itself, a moment later.
__attribute__((destructor(101))) static void end(void)
{
	tk_control_finish();
}
