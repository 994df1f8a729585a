// An HTTP server for one user: it listens on loopback only, and answers only requests that name a
// loopback host and whose path starts with its secret token.
#pragma once

#include "base/buffer.h"

struct tk_http_request {
	const char *method;
	const char *path;   // What follows "/TOKEN/".
	const char *origin; // NULL if it has no such header.
	const char *body;
};

struct tk_http_response {
	unsigned status;
	const char *type;
	struct tk_buffer body;
	const char *lasting_body; // Instead of `body`, bytes that outlive the server.
	size_t lasting_size;
	const char *allowed_methods; // For a status of 405.
	const char *allowed_origin;  // The one other origin that may read it; NULL for none.
};

// Called on the server's own thread, for one request at a time.
typedef void tk_http_handler(void *context, const struct tk_http_request *request,
			     struct tk_http_response *response);

// Takes the port, or any free one if it is 0. Requests wait until tk_server_start().
struct tk_server;
TK_MUST_USE struct tokay_error *tk_server_create(uint16_t port, struct tk_server **out);
// Waits for the handler to return.
void tk_server_destroy(struct tk_server *server);
TK_DEFINE_AUTO(server, struct tk_server)

TK_MUST_USE struct tokay_error *tk_server_start(struct tk_server *server, tk_http_handler *handler,
						void *context);

uint16_t tk_server_port(const struct tk_server *server);
// "http://127.0.0.1:PORT/TOKEN/"
const char *tk_server_url(const struct tk_server *server);

// Makes the response {"error": MESSAGE}.
void tk_http_refuse(struct tk_http_response *response, unsigned status, const char *format, ...)
	TK_PRINTF(3, 4);
// Refuses the request with 405, and returns false, unless its method is one of these: "GET, HEAD".
bool tk_http_allows(const struct tk_http_request *request, const char *methods,
		    struct tk_http_response *response);
