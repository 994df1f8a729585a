// Fits the recorder into the resource limits that it shares with the command.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Calls `work` with enough stack, and gives the threads that it starts enough too, whatever
// `ulimit -s` says. No limit is changed, so the command starts with the user's.
void tk_run_within_limits(void (*work)(void *), void *argument);

// Whether `ulimit -v` is set.
bool tk_address_space_is_limited(void);

// Raises the limit on descriptors as far as it goes. Call it once the command has been forked.
void tk_raise_descriptor_limit(void);

// How many descriptors the recorder may keep open merely to save time. Some tens are held back for
// what cannot do without one.
size_t tk_spare_descriptors(void);
