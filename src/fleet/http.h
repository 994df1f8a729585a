// Posts requests to one server, and keeps the password out of every message.
#pragma once

#include "base/buffer.h"

struct tk_http_options {
	const char *url;      // May name a user, but no password.
	const char *password; // May be NULL.
	const char *ca_file;  // NULL for the system's authorities.
	int64_t timeout_ns;   // For each request.
};

struct tk_http;

// It does not connect yet. A bad URL is a usage error.
TK_MUST_USE struct tokay_error *tk_http_create(const struct tk_http_options *options,
					       struct tk_http **out);
void tk_http_destroy(struct tk_http *http);

// The URL, fit to show.
const char *tk_http_name(const struct tk_http *http);

// Makes requests fail within a second or so, now and later. Any thread may call it.
void tk_http_cancel(struct tk_http *http);

// Appends "NAME=VALUE&", with the value escaped.
void tk_http_put_parameter(struct tk_http *http, struct tk_buffer *out, const char *name,
			   const char *value);

struct tk_client_request {
	const char *parameters;
	const char *content_type;
	const struct tk_buffer *body;
};

// Appends the answer's body to `answer`, which may hold a part of it after an error too.
TK_MUST_USE struct tokay_error *tk_http_post(struct tk_http *http, struct tk_client_request request,
					     struct tk_buffer *answer, long *status);

// Overwrites the password wherever the text has it.
void tk_http_hide_password(const struct tk_http *http, char *text);
