// Standard output and standard error: results, messages, colour and width.
#include "cli/terminal.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>

#include "base/text.h"

#define ERASE_LINE "\r\033[K"

enum {
	USUAL_COLUMNS = 80,
};

static atomic_bool status_is_shown;

bool tk_is_terminal(int fd)
{
	return isatty(fd);
}

static bool takes_escapes(int fd)
{
	const char *kind = getenv("TERM");
	return tk_is_terminal(fd) && !(kind && strcmp(kind, "dumb") == 0);
}

bool tk_terminal_colour(int fd)
{
	const char *refused = getenv("NO_COLOR");
	return takes_escapes(fd) && !(refused && *refused);
}

unsigned tk_terminal_width(int fd)
{
	struct winsize size;
	if (ioctl(fd, TIOCGWINSZ, &size) != 0)
		return 0;
	return size.ws_col ? size.ws_col : USUAL_COLUMNS;
}

// Returns 0 or an errno value.
static int write_all(int fd, const char *data, size_t size)
{
	while (size) {
		ssize_t written = write(fd, data, size);
		if (written >= 0) {
			data += written;
			size -= (size_t)written;
		} else if (errno == EAGAIN) {
			// Another process on the same pipe or terminal made it non-blocking.
			poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
		} else if (errno != EINTR) {
			return errno;
		}
	}
	return 0;
}

// The signals that a failed write raises would end tokay before it could finish its work.
static int write_without_signals(int fd, const void *data, size_t size)
{
	sigset_t raised;
	sigset_t before;
	sigemptyset(&raised);
	sigaddset(&raised, SIGPIPE);
	sigaddset(&raised, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &raised, &before);
	int code = write_all(fd, data, size);
	if (code == EPIPE || code == EFBIG)
		sigtimedwait(&raised, NULL, &(struct timespec){0});
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return code;
}

static struct tokay_error *stdout_sink(void *context, const void *data, size_t size)
{
	int code = write_without_signals(STDOUT_FILENO, data, size);
	return code && code != EPIPE ? tk_error_os(code, "standard output", "cannot write") : NULL;
}

// A failure here has nowhere to be reported.
static struct tokay_error *stderr_sink(void *context, const void *data, size_t size)
{
	if (atomic_exchange(&status_is_shown, false))
		write_without_signals(STDERR_FILENO, ERASE_LINE, strlen(ERASE_LINE));
	write_without_signals(STDERR_FILENO, data, size);
	return NULL;
}

struct tk_buffer tk_stdout_buffer(void)
{
	return (struct tk_buffer){.sink = stdout_sink};
}

struct tk_buffer tk_stderr_buffer(void)
{
	return (struct tk_buffer){.sink = stderr_sink};
}

static void print_line(const char *colour, const char *label, const char *message)
{
	TK_AUTO(buffer) struct tk_buffer line = {0};
	if (colour && tk_terminal_colour(STDERR_FILENO))
		tk_buffer_printf(&line, "\033[%sm%s\033[0m ", colour, label);
	else
		tk_buffer_printf(&line, "%s ", label);
	tk_put_terminal_text(&line, message);
	tk_buffer_byte(&line, '\n');
	stderr_sink(NULL, line.data, line.size);
}

void tk_print_error(const struct tokay_error *error)
{
	print_line("1;31", "tokay:", error->message);
}

void tk_print_log(enum tk_log_level level, const char *message)
{
	if (level == TK_LOG_WARNING)
		print_line("1;33", "tokay: warning:", message);
	else
		print_line(NULL, "tokay:", message);
}

void tk_print_status(const char *text)
{
	if (!takes_escapes(STDERR_FILENO))
		return;
	TK_AUTO(buffer) struct tk_buffer line = {0};
	if (text) {
		// Wrapping is off meanwhile: only the last row of a wrapped line could be erased.
		tk_buffer_text(&line, "\r\033[?7l");
		tk_put_terminal_text(&line, text);
		tk_buffer_text(&line, "\033[K\033[?7h\r");
	}
	stderr_sink(NULL, line.data, line.size);
	atomic_store(&status_is_shown, text != NULL);
}
