// Whether this machine lets tokay see where other processes' threads wait.
#pragma once

struct tk_wait_access {
	const char *text;
	const char *advice; // NULL if nothing is missing.
};

// Tries it on a child.
struct tk_wait_access tk_wait_access(void);
