// Tells a signal that was sent to tokay alone from one that was sent to its whole process group.
//
// The first kind must be passed on to the program; the second it has already. They look the same
// to tokay, so a small process sits in the group, and is asked whether it got the signal too.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct tk_witness {
	pid_t pid; // 0 if there is none.
	int fd;
};

// The signals of interest must be blocked.
void tk_witness_start(struct tk_witness *witness);
void tk_witness_stop(struct tk_witness *witness);
bool tk_witness_saw(const struct tk_witness *witness, int number);
