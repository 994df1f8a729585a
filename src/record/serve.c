// Records as the helper of a program that called tokay_start().
#include "record/serve.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

#include "base/write.h"
#include "process/seccomp.h"
#include "record/requests.h"

// A service manager that ends the program sends these to the helper too. The rest stay blocked.
static int watch_signals(void)
{
	sigset_t signals;
	sigfillset(&signals);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

static struct tokay_error *announce(const struct tk_settings *settings)
{
	char message[1 + sizeof *settings] = "";
	memcpy(message + 1, settings, sizeof *settings);
	TK_TRY(tk_write_all(STDERR_FILENO, message, sizeof message));
	TK_AUTO(close) int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(nowhere, fd);
	return NULL;
}

struct tokay_error *tk_serve(struct tk_record_options options, pid_t program, int64_t duration_ns)
{
	TK_AUTO(close) int signals = watch_signals();
	TK_AUTO(close) int pid_fd = (int)tk_optional_syscall(SYS_pidfd_open, program, 0);
	if (pid_fd < 0)
		return tk_error_os(errno, NULL, "cannot watch the program");
	int stop_socket = -1;
	options.stop_socket = &stop_socket;
	options.output = *options.output ? options.output : NULL;
	TK_AUTO(recorder) struct tk_recorder *recorder = NULL;
	TK_TRY(tk_recorder_create(&options, &recorder));
	const struct tk_recording *recording = tk_recorder_recording(recorder);
	TK_TRY(announce(&recording->settings));
	tk_recorder_begin(recorder);

	struct pollfd ends[] = {{pid_fd, POLLIN}, {signals, POLLIN}};
	while (stop_socket < 0 && poll(ends, TK_COUNT(ends), tk_recorder_pause_ms(recorder)) <= 0 &&
	       (!duration_ns || recording->now_ns < duration_ns)) {
		struct tokay_error *error = tk_recorder_step(recorder);
		if (error) {
			tk_request_answer(stop_socket, error, -1);
			return NULL;
		}
	}
	tk_request_finish(recorder, &stop_socket);
	return NULL;
}
