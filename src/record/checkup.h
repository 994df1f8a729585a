// What this machine lets tokay record, in words for its user.
#pragma once

#include <stdbool.h>

#include "base/alloc.h"

struct tk_check {
	const char *name;
	char *text;
	char *advice; // How to get more. NULL if nothing is missing.
};

struct tk_checkup {
	const char *sampler; // What `--sampler auto` chooses for an ordinary program.
	char *agent;         // NULL if it cannot be found.
	bool can_record;
	TK_ARRAY(struct tk_check) findings;
};

struct tk_checkup tk_checkup_run(void);

// TK_AUTO(checkup) calls it.
void tk_checkup_release(struct tk_checkup *checkup);
#define tk_auto_checkup tk_checkup_release
