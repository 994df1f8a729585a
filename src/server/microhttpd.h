// Loads libmicrohttpd when a server starts. Linked as usual, it and the TLS libraries behind it
// would slow the start of every command.
#pragma once

#include <microhttpd.h>

#include "base/error.h"

#define TK_MICROHTTPD_FUNCTIONS(X)     \
	X(start_daemon)                \
	X(stop_daemon)                 \
	X(lookup_connection_value)     \
	X(create_response_from_buffer) \
	X(add_response_header)         \
	X(queue_response)              \
	X(destroy_response)

struct tk_microhttpd {
#define TK_MEMBER(name) __typeof__(MHD_##name) *(name);
	TK_MICROHTTPD_FUNCTIONS(TK_MEMBER)
#undef TK_MEMBER
};

TK_MUST_USE struct tokay_error *tk_microhttpd_load(struct tk_microhttpd *out);
