// Holds output back until it is known to overflow the screen, then pipes standard output to a
// pager.
#include "cli/pager.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "cli/progress.h"
#include "cli/terminal.h"

struct tk_pager {
	struct tk_buffer *out;
	tk_sink_function *sink;
	void *sink_context;
	struct tk_buffer held;
	size_t lines_left; // Before the screen is full; 0 once nothing is held back any more.
	pid_t pid;
	int terminal;
	struct sigaction interrupt;
};

// Empty for none.
static const char *chosen_pager(void)
{
	const char *command = getenv("TOKAY_PAGER");
	return command ? command : getenv("PAGER");
}

// Without a shell where none is needed, so that a missing program is known before it gets the text.
static int spawn(const char *command, int input, pid_t *pid)
{
	TK_AUTO(free) char *text = tk_strdup(command);
	TK_ARRAY(char *) words = {0};
	if (strpbrk(command, "|&;<>()$`\\\"'*?[#~=\n")) {
		TK_PUSH(words, "/bin/sh");
		TK_PUSH(words, "-c");
		TK_PUSH(words, text);
	} else {
		char *rest;
		for (char *word = strtok_r(text, " \t", &rest); word;
		     word = strtok_r(NULL, " \t", &rest))
			TK_PUSH(words, word);
	}
	TK_PUSH(words, NULL);
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	int code = words.items[0]
			   ? posix_spawnp(pid, words.items[0], &actions, NULL, words.items, environ)
			   : ENOENT;
	posix_spawn_file_actions_destroy(&actions);
	free(words.items);
	return code;
}

static void start(struct tk_pager *pager)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC))
		return;
	TK_AUTO(close) int from = ends[0];
	TK_AUTO(close) int to = ends[1];
	// Colours are let through, and the text stays on the screen afterwards.
	setenv("LESS", "FRX", false);
	const char *chosen = chosen_pager();
	int code = spawn(chosen ? chosen : "less -R", from, &pager->pid);
	if (code) {
		pager->pid = 0;
		if (chosen)
			tk_log(TK_LOG_WARNING, "cannot run the pager '%s': %s", chosen,
			       strerror(code));
		return;
	}
	// Ctrl-C is the pager's. If it ended tokay, the shell and the pager would share the
	// terminal.
	sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_IGN}, &pager->interrupt);
	pager->terminal = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	dup2(to, STDOUT_FILENO);
}

static struct tokay_error *release_held(struct tk_pager *pager)
{
	TK_AUTO(buffer) struct tk_buffer held = pager->held;
	pager->held = (struct tk_buffer){0};
	pager->lines_left = 0;
	return pager->sink(pager->sink_context, held.data, held.size);
}

static struct tokay_error *take(void *context, const void *data, size_t size)
{
	struct tk_pager *pager = context;
	tk_progress_end();
	if (!pager->lines_left)
		return pager->sink(pager->sink_context, data, size);
	tk_buffer_put(&pager->held, data, size);
	for (size_t i = 0; i < size && pager->lines_left; i++)
		pager->lines_left -= ((const char *)data)[i] == '\n';
	if (pager->lines_left)
		return NULL;
	start(pager);
	return release_held(pager);
}

// 0 where a pager could not work, or is not wanted.
static size_t screen_lines(void)
{
	const char *chosen = chosen_pager(), *kind = getenv("TERM");
	struct winsize size;
	if ((chosen && !*chosen) || !kind || !strcmp(kind, "dumb") ||
	    tcgetpgrp(STDOUT_FILENO) != getpgrp() || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
		return 0;
	return size.ws_row;
}

struct tk_pager *tk_pager_create(struct tk_buffer *out, bool pages)
{
	if (!tk_is_terminal(STDOUT_FILENO))
		return NULL;
	struct tk_pager *pager = TK_NEW(struct tk_pager, 1);
	*pager = (struct tk_pager){out, out->sink, out->sink_context,
				   .lines_left = pages ? screen_lines() : 0};
	out->sink = take;
	out->sink_context = pager;
	return pager;
}

void tk_pager_destroy(struct tk_pager *pager)
{
	if (!pager)
		return;
	struct tk_buffer *out = pager->out;
	struct tokay_error *error = tk_buffer_flush(out);
	out->sink_error = error ? error : release_held(pager);
	out->sink = pager->sink;
	out->sink_context = pager->sink_context;
	if (pager->pid) {
		dup2(pager->terminal, STDOUT_FILENO);
		close(pager->terminal);
		TEMP_FAILURE_RETRY(waitpid(pager->pid, NULL, 0));
		sigaction(SIGINT, &pager->interrupt, NULL);
	}
	tk_buffer_release(&pager->held);
	free(pager);
}
