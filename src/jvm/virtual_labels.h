// Keeps a virtual thread's labels with it, from carrier to carrier.
#pragma once

#include <stdbool.h>

// Notes a label that the calling virtual thread is about to push on its carrier. False if it could
// not be taken off the carrier again, and so must not be pushed.
bool tk_virtual_labels_push(const char *name, const char *category);
void tk_virtual_labels_pop(void);
