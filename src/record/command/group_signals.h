// Tells a signal that was sent to tokay alone from one that was sent to its whole process group.
//
// The first kind must be passed on to the program; the second it has already. They look the same
// to tokay, so a small process sits in the group, and is asked whether it got the signal too.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct tk_group_signals {
	pid_t pid; // 0 if there is none.
	int questions;
	int answers;
};

// The signals of interest must be blocked.
void tk_group_signals_start(struct tk_group_signals *monitor);
void tk_group_signals_stop(struct tk_group_signals *monitor);
bool tk_group_signals_saw(const struct tk_group_signals *monitor, int number);
