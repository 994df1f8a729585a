// Loads libcurl when a server is first needed. Linked as usual, it and the thirty libraries behind
// it would slow the start of every command.
#pragma once

// Its checking macros would hide the functions' names from the table below.
#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#include "base/error.h"

#define TK_CURL_FUNCTIONS(X) \
	X(global_init)       \
	X(easy_init)         \
	X(easy_setopt)       \
	X(easy_perform)      \
	X(easy_getinfo)      \
	X(easy_strerror)     \
	X(easy_escape)       \
	X(easy_cleanup)      \
	X(slist_append)      \
	X(slist_free_all)    \
	X(url)               \
	X(url_set)           \
	X(url_get)           \
	X(url_cleanup)       \
	X(free)

struct tk_curl {
#define TK_MEMBER(name) __typeof__(curl_##name) *(name);
	TK_CURL_FUNCTIONS(TK_MEMBER)
#undef TK_MEMBER
};

// Call it before any thread starts.
TK_MUST_USE struct tokay_error *tk_curl_load(struct tk_curl *out);
