// Starts a thread of the recorder's.
#include "record/system/helper_thread.h"

#include <signal.h>

bool tk_helper_thread_start(const char *name, void *(*work)(void *), void *argument, pthread_t *out)
{
	// SIGBUS is for symbols/guard.h.
	sigset_t blocked, usual;
	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);
	pthread_sigmask(SIG_SETMASK, &blocked, &usual);
	bool started = !pthread_create(out, NULL, work, argument);
	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	if (started)
		pthread_setname_np(*out, name);
	return started;
}
