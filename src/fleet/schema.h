// The tables of a fleet, which docs/fleet.md describes: making them, and checking them before use.
#pragma once

#include "fleet/client.h"

enum {
	TK_DAY_S = 24 * 60 * 60,
	// A push writes a frame, stack or lane again if its row is older than this, and such rows
	// outlive the samples by as much.
	TK_FLEET_REFRESH_S = 30 * TK_DAY_S,
	// Samples are ordered by the period in which their recording starts.
	TK_FLEET_PERIOD_S = 60,

	TK_KEEP_FOREVER = 0,
	TK_KEEP_AS_IT_IS = -1,
};

struct tk_schema_options {
	const char *cluster; // NULL for one server.
	int64_t keep_s;
};

// Makes the tables that are missing, and applies `keep_s`. Says what it did, in notes.
TK_MUST_USE struct tokay_error *tk_fleet_init(struct tk_fleet *fleet,
					      const struct tk_schema_options *options);

// Greets the server, and checks that the schema is ours and every shard is there.
TK_MUST_USE struct tokay_error *tk_fleet_open(struct tk_fleet *fleet);
