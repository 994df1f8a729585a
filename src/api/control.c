// Starts, pauses, saves and stops recordings.
//
// If another recorder is at work on the process, as under `tokay record`, the program shares that
// one: a start resumes it, and a stop leaves it as it was found.
#include "api/control.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/error.h"
#include "api/helper.h"
#include "api/installation.h"
#include "api/saved.h"
#include "api/thread.h"
#include "wire/request.h"

#define OUTPUT_OPTION "--output="
#define PAUSED_OPTION "--paused"

enum state {
	STOPPED,
	WITH_HELPER,
	SHARING,
};

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static enum state state;
static pid_t owner;
static struct tk_settings helper;
static bool shared_was_paused;
static char *shared_output;
static struct tk_saved last;

static const char *const not_recording = "nothing is being recorded";
static const char *const no_descriptor = "the process has no descriptor to spare";

static const struct tk_settings *recorder_settings(void)
{
	return tk_link.agent ? tk_agent()->recorder() : NULL;
}

// `saved` and `was_paused` may be NULL.
static const char *ask(const struct tk_settings *settings, enum tk_request request,
		       struct tk_saved *saved, bool *was_paused)
{
	struct tk_answer answer;
	int fd = -1;
	if (!settings || !tk_request_make(settings, request, &answer, &fd)) {
		if (errno == EMFILE || errno == ENFILE)
			return no_descriptor;
		return state == STOPPED && !settings
			       ? not_recording
			       : "the recorder has gone: it was killed, or could not write";
	}
	struct tk_saved received = tk_saved_map(fd);
	if (saved)
		*saved = received;
	else
		tk_saved_release(&received);
	if (was_paused)
		*was_paused = answer.was_paused;
	return *answer.error ? tk_fail("%s", answer.error) : NULL;
}

static const char *save_now(const char *path)
{
	struct tk_saved saved = {0};
	const char *error = ask(recorder_settings(), TK_REQUEST_SAVE, &saved, NULL);
	if (!error)
		error = saved.bytes ? tk_saved_write(saved, path)
				    : "no descriptor or memory is left for the recording";
	tk_saved_release(&saved);
	return error;
}

static const char *share(const char *const *options)
{
	const char *output = "";
	bool paused = false;
	for (; *options; options++) {
		paused |= !strcmp(*options, PAUSED_OPTION);
		if (!strncmp(*options, OUTPUT_OPTION, strlen(OUTPUT_OPTION)))
			output = *options + strlen(OUTPUT_OPTION);
	}
	const char *error = ask(recorder_settings(), paused ? TK_REQUEST_PAUSE : TK_REQUEST_RESUME,
				NULL, &shared_was_paused);
	if (error)
		return error;
	shared_output = *output ? strdup(output) : NULL;
	state = SHARING;
	return NULL;
}

static const char *start_helper(const char *const *options)
{
	const char *error = tk_installation_load_agent();
	if (error || (error = tk_helper_start(options, &helper)))
		return error;
	if (tk_agent()->start(&helper)) {
		state = WITH_HELPER;
		return NULL;
	}
	ask(&helper, TK_REQUEST_STOP, NULL, NULL);
	tk_helper_collect();
	return "a resource limit leaves no room for tokay's agent";
}

static const char *start(const void *options)
{
	if (state != STOPPED)
		return "a recording is under way already";
	owner = getpid();
	const char *error = recorder_settings() ? share(options) : start_helper(options);
	if (!error)
		tk_saved_release(&last);
	return error;
}

static const char *stop_sharing(void)
{
	const char *error = shared_output ? save_now(shared_output) : NULL;
	ask(recorder_settings(), shared_was_paused ? TK_REQUEST_PAUSE : TK_REQUEST_RESUME, NULL,
	    NULL);
	free(shared_output);
	shared_output = NULL;
	state = STOPPED;
	return error;
}

// The agent stops last, so that no time goes unsampled.
static const char *stop_helper(void)
{
	const char *error = ask(&helper, TK_REQUEST_STOP, &last, NULL);
	if (error == no_descriptor)
		return error;
	state = STOPPED;
	tk_agent()->stop();
	tk_helper_collect();
	return error;
}

static const char *stop(const void *unused)
{
	if (state == STOPPED)
		return recorder_settings() ? "this process did not start the recording"
					   : not_recording;
	return state == SHARING ? stop_sharing() : stop_helper();
}

static const char *save(const void *path)
{
	if (!path || !*(const char *)path)
		return "the recording needs a file name";
	return last.bytes ? tk_saved_write(last, path) : save_now(path);
}

static const char *request(const void *which)
{
	return ask(recorder_settings(), *(const enum tk_request *)which, NULL, NULL);
}

static const char *alone(const char *(*action)(const void *), const void *argument)
{
	int saved_errno = errno, cancels;
	if (pthread_mutex_lock(&lock))
		return "called from a signal handler, during another such call";
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancels);
	errno = 0;
	const char *error = action(argument);
	pthread_mutex_unlock(&lock);
	pthread_setcancelstate(cancels, NULL);
	errno = saved_errno;
	return error;
}

const char *tk_start_with(const char *const *options)
{
	return alone(start, options);
}

const char *tokay_pause(void)
{
	return alone(request, &(enum tk_request){TK_REQUEST_PAUSE});
}

const char *tokay_resume(void)
{
	return alone(request, &(enum tk_request){TK_REQUEST_RESUME});
}

const char *tokay_save(const char *path)
{
	return alone(save, path);
}

const char *tokay_stop(void)
{
	return alone(stop, NULL);
}

void tk_control_reset(void)
{
	lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
	state = STOPPED;
}

void tk_control_finish(void)
{
	if (state != STOPPED && owner == getpid())
		tokay_stop();
}
