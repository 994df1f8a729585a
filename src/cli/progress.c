// A thread watches the step, so the code that does it needs no hooks, and a stalled pipe or a long
// sort still shows signs of life. The bytes done are the kernel's count for the process.
#include "cli/progress.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>

#include "base/text.h"
#include "cli/terminal.h"
#include "report/figures.h"

enum {
	QUIET_S = 1,
	PERIOD_NS = 200 * 1000 * 1000,
	NS_PER_S = 1000 * 1000 * 1000,
};

static struct {
	pthread_mutex_t lock;
	pthread_cond_t ended;
	pthread_t watcher;
	bool allowed;
	bool running;
	enum tk_step step;
	char *title;
	double first_byte;
	double size; // 0 if unknown.
} progress = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static double bytes_so_far(enum tk_step step)
{
	char text[512] = "";
	TK_AUTO(close) int fd = open("/proc/self/io", O_RDONLY | O_CLOEXEC);
	if (step == TK_STEP_ANALYSE || fd < 0 || read(fd, text, sizeof text - 1) < 0)
		return 0;
	const char *count = strstr(text, step == TK_STEP_READ ? "rchar: " : "wchar: ");
	return count ? strtod(count + strlen("rchar: "), NULL) : 0;
}

static void show(long seconds)
{
	// Less than this may be only the watcher's own reading and writing.
	const double least_bytes = 64 * 1024;
	double bytes = bytes_so_far(progress.step) - progress.first_byte;
	TK_AUTO(buffer) struct tk_buffer line = {0};
	tk_buffer_printf(&line, "%s: ", progress.title);
	if (progress.size && bytes >= least_bytes)
		tk_buffer_printf(&line, "%.0f%% of %s, ", 100 * TK_MIN(bytes / progress.size, 1.0),
				 tk_bytes_figure(progress.size).text);
	else if (bytes >= least_bytes)
		tk_buffer_printf(&line, "%s, ", tk_bytes_figure(bytes).text);
	tk_buffer_printf(&line, "%ld s", seconds);
	tk_print_status(tk_buffer_string(&line));
}

static void *watch(void *unused)
{
	struct timespec start;
	clock_gettime(CLOCK_MONOTONIC, &start);
	bool shown = false;
	pthread_mutex_lock(&progress.lock);
	for (int64_t due_ns = (int64_t)QUIET_S * NS_PER_S; progress.running;) {
		int64_t ns = start.tv_nsec + due_ns;
		struct timespec due = {start.tv_sec + ns / NS_PER_S, ns % NS_PER_S};
		if (!pthread_cond_clockwait(&progress.ended, &progress.lock, CLOCK_MONOTONIC, &due))
			continue;
		// A job in the background must not write over the prompt.
		if (tcgetpgrp(STDERR_FILENO) <= 0 || tcgetpgrp(STDERR_FILENO) == getpgrp()) {
			show(due_ns / NS_PER_S);
			shown = true;
		}
		due_ns += PERIOD_NS;
	}
	pthread_mutex_unlock(&progress.lock);
	if (shown)
		tk_print_status(NULL);
	return NULL;
}

static void start_watcher(void)
{
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	progress.running = !pthread_create(&progress.watcher, NULL, watch, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static char *title_of(enum tk_step step, const char *path)
{
	if (step == TK_STEP_ANALYSE)
		return tk_strdup("Analysing");
	const char *stream = step == TK_STEP_READ ? "standard input" : "standard output";
	return tk_format("%s %s", step == TK_STEP_READ ? "Reading" : "Writing",
			 strcmp(path, "-") ? tk_base_name(path) : stream);
}

void tk_progress_step(enum tk_step step, const char *path)
{
	if (!progress.allowed)
		return;
	struct stat file;
	bool sized = step == TK_STEP_READ &&
		     !(strcmp(path, "-") ? stat(path, &file) : fstat(STDIN_FILENO, &file)) &&
		     S_ISREG(file.st_mode);
	pthread_mutex_lock(&progress.lock);
	free(progress.title);
	progress.title = title_of(step, path);
	progress.step = step;
	progress.size = sized ? (double)file.st_size : 0;
	progress.first_byte = bytes_so_far(step);
	if (!progress.running)
		start_watcher();
	pthread_mutex_unlock(&progress.lock);
}

void tk_progress_end(void)
{
	if (!progress.running)
		return;
	pthread_mutex_lock(&progress.lock);
	progress.running = false;
	pthread_cond_signal(&progress.ended);
	pthread_mutex_unlock(&progress.lock);
	pthread_join(progress.watcher, NULL);
	free(TK_TAKE(progress.title));
}

void tk_progress_allow(void)
{
	progress.allowed = tk_is_terminal(STDERR_FILENO);
}

void tk_progress_forbid(void)
{
	progress.allowed = false;
}
