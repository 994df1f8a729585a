// Runs statements on a ClickHouse server, over its HTTP interface. Errors name the server.
#pragma once

#include "base/alloc.h"
#include "fleet/http.h"

#define TK_NS_PER_S INT64_C(1000000000)

struct tk_fleet_options {
	struct tk_http_options http;
	const char *database; // Letters, digits and underscores.
};

struct tk_fleet {
	struct tk_http *http;
	char *database;

	// From tk_fleet_greet().
	uint32_t release; // 1816 for ClickHouse 18.16.
	uint32_t now_s;   // By the server's clock, which alone decides what has expired.

	// From tk_fleet_open().
	uint32_t oldest_s; // What was pushed before this has expired.
};

typedef TK_ARRAY(uint64_t) tk_keys;

// It does not connect yet.
TK_MUST_USE struct tokay_error *tk_fleet_create(const struct tk_fleet_options *options,
						struct tk_fleet **out);
void tk_fleet_destroy(struct tk_fleet *fleet);
TK_DEFINE_AUTO(fleet, struct tk_fleet)

// Asks for the server's release and time. It comes before the rest.
TK_MUST_USE struct tokay_error *tk_fleet_greet(struct tk_fleet *fleet);

// For a statement that has no result.
TK_MUST_USE struct tokay_error *tk_fleet_execute(struct tk_fleet *fleet, const char *format, ...)
	TK_PRINTF(2, 3);

// Returns when every shard has its rows. After an error it may have any of them, now or later.
TK_MUST_USE struct tokay_error *tk_fleet_insert(struct tk_fleet *fleet, const char *table,
						const struct tk_buffer *rows);

// Must consume just one row. After an error from the query, what it was given counts for nothing.
typedef void tk_row_reader(void *context, struct tk_cursor *row);

struct tk_select {
	const char *columns;
	const tk_keys *keys; // If not NULL, the query has them as the table `keys`.
	tk_row_reader *read;
	void *context;
};

// Runs "SELECT columns", followed by the formatted text.
TK_MUST_USE struct tokay_error *tk_fleet_select(struct tk_fleet *fleet, struct tk_select select,
						const char *format, ...) TK_PRINTF(3, 4);

// For a query of one UInt64. It is 0 if there is no row.
TK_MUST_USE struct tokay_error *tk_fleet_number(struct tk_fleet *fleet, uint64_t *out,
						const char *column, const char *format, ...)
	TK_PRINTF(4, 5);

// Puts the server's name before the message.
TK_ERROR struct tokay_error *tk_fleet_error(const struct tk_fleet *fleet, const char *format, ...)
	TK_PRINTF(2, 3);
