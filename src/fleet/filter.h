// Which of a fleet's recordings to list or sum.
#pragma once

#include "fleet/client.h"

// Zeroed, it takes all. The texts stay the caller's.
struct tk_fleet_filter {
	TK_ARRAY(const char *) tags;  // "KEY=VALUE" or "KEY!=VALUE"; all must hold.
	TK_ARRAY(const char *) hosts; // Any of the plain names, and none of those after a "!".
	const char *command;          // A part of it.
	const char *build_id;         // Its start.
	uint32_t since_s;             // Of a recording's start; included.
	uint32_t until_s;             // Not included; 0 for no end.
};

// TK_AUTO(fleet_filter) calls it.
void tk_fleet_filter_release(struct tk_fleet_filter *filter);
#define tk_auto_fleet_filter tk_fleet_filter_release

// A subquery in brackets: these columns of the recordings that match and have not expired, with one
// row for each recording however often it was stored. `columns` does not include `id`.
char *tk_fleet_matching(const struct tk_fleet *fleet, const struct tk_fleet_filter *filter,
			const char *columns);
