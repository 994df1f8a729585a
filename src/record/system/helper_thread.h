// Starts a thread of the recorder's that takes none of the process's signals.
#pragma once

#include <pthread.h>
#include <stdbool.h>

bool tk_helper_thread_start(const char *name, void *(*work)(void *), void *argument,
			    pthread_t *out);
