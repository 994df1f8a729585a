// Pushes the parts of a running recording from a thread, and tries again while the server is away.
#include "fleet/pusher.h"

#include <pthread.h>
#include <signal.h>
#include <sys/random.h>
#include <time.h>

#include "base/log.h"
#include "report/figures.h"

enum {
	FIRST_PAUSE_MS = 1000,
	LONGEST_PAUSE_MS = 120000,
	LAST_CHANCE_MS = 10000,
};

struct tk_pusher {
	struct tk_fleet *fleet;
	struct tk_spool *spool;
	const struct tk_push_options *options;
	pthread_t thread;
	bool started;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	bool has_work;
	bool stopping;
	bool stopped;

	// The thread's own, until it has ended.
	struct tk_push_counts counts;
	struct tokay_error *failure; // Of the last attempt.
};

struct tk_pusher *tk_pusher_create(struct tk_fleet *fleet, struct tk_spool *spool,
				   const struct tk_push_options *options)
{
	struct tk_pusher *pusher = TK_NEW(struct tk_pusher, 1);
	*pusher = (struct tk_pusher){.fleet = fleet,
				     .spool = spool,
				     .options = options,
				     .lock = PTHREAD_MUTEX_INITIALIZER,
				     .changed = PTHREAD_COND_INITIALIZER};
	return pusher;
}

// With the lock held.
static void wait_for(struct tk_pusher *pusher, const bool *condition, long most_ms)
{
	struct timespec until;
	clock_gettime(CLOCK_MONOTONIC, &until);
	long ns = until.tv_nsec + most_ms % 1000 * 1000000;
	until = (struct timespec){until.tv_sec + most_ms / 1000 + ns / 1000000000, ns % 1000000000};
	while (!*condition &&
	       !pthread_cond_clockwait(&pusher->changed, &pusher->lock, CLOCK_MONOTONIC, &until))
		continue;
}

// An outage is reported once, not at each attempt.
static void attempt(struct tk_pusher *pusher, bool last)
{
	struct tokay_error *error = tk_spool_push(pusher->spool, &pusher->counts);
	if (error && !last)
		tk_log(pusher->failure ? TK_LOG_VERBOSE : TK_LOG_WARNING,
		       "%s; spooling, and trying again", error->message);
	else if (!error && pusher->failure)
		tk_log(TK_LOG_NOTE, "the server is back, and has what was spooled");
	tk_error_destroy(pusher->failure);
	pusher->failure = error;
}

// The pause is random, so that the hosts do not all retry at the same moment.
static long scattered(long pause_ms)
{
	uint16_t dice = 0;
	return getrandom(&dice, sizeof dice, GRND_NONBLOCK) < 0
		       ? pause_ms
		       : pause_ms / 2 + pause_ms / 2 * dice / UINT16_MAX;
}

static void *work(void *context)
{
	struct tk_pusher *pusher = context;
	pthread_mutex_lock(&pusher->lock);
	for (long pause_ms = FIRST_PAUSE_MS; !pusher->stopped;) {
		if (pusher->failure)
			wait_for(pusher, &pusher->stopping, scattered(pause_ms));
		while (!pusher->failure && !pusher->has_work && !pusher->stopping)
			pthread_cond_wait(&pusher->changed, &pusher->lock);
		pause_ms = pusher->failure ? TK_MIN(2 * pause_ms, (long)LONGEST_PAUSE_MS)
					   : FIRST_PAUSE_MS;
		bool last = pusher->stopping;
		pusher->has_work = false;
		pthread_mutex_unlock(&pusher->lock);
		attempt(pusher, last);
		pthread_mutex_lock(&pusher->lock);
		pusher->stopped = last;
	}
	pthread_cond_broadcast(&pusher->changed);
	pthread_mutex_unlock(&pusher->lock);
	return NULL;
}

// The recorder reads its signals from a descriptor, so no thread may take them.
static bool start(struct tk_pusher *pusher)
{
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	bool started = !pthread_create(&pusher->thread, NULL, work, pusher);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return started;
}

void tk_pusher_add(void *context, const void *data, size_t size)
{
	struct tk_pusher *pusher = context;
	TK_AUTO(error)
	struct tokay_error *error = tk_spool_add(pusher->spool, data, size, pusher->options);
	if (error)
		tk_log(TK_LOG_WARNING, "a part of the recording is lost: %s", error->message);
	pthread_mutex_lock(&pusher->lock);
	pusher->has_work = true;
	pthread_cond_broadcast(&pusher->changed);
	pthread_mutex_unlock(&pusher->lock);
	pusher->started = pusher->started || start(pusher);
}

static void stop(struct tk_pusher *pusher)
{
	pthread_mutex_lock(&pusher->lock);
	pusher->stopping = true;
	pthread_cond_broadcast(&pusher->changed);
	wait_for(pusher, &pusher->stopped, LAST_CHANCE_MS);
	pthread_mutex_unlock(&pusher->lock);
	tk_http_cancel(pusher->fleet->http);
	pthread_join(pusher->thread, NULL);

	size_t pushed = pusher->counts.stored + pusher->counts.known;
	if (pushed)
		tk_log(TK_LOG_NOTE, "pushed %zu part%s to %s", pushed, tk_plural((double)pushed),
		       tk_http_name(pusher->fleet->http));
	size_t left = pusher->failure ? tk_spool_count(pusher->spool) : 0;
	if (left)
		tk_log(TK_LOG_WARNING,
		       "%s; %zu part%s in %s, for the next tokay record --push or tokay fleet push "
		       "--spooled",
		       pusher->failure->message, left, left == 1 ? " waits" : "s wait",
		       tk_spool_folder(pusher->spool));
}

void tk_pusher_destroy(struct tk_pusher *pusher)
{
	if (!pusher)
		return;
	if (pusher->started)
		stop(pusher);
	tk_error_destroy(pusher->failure);
	free(pusher);
}
