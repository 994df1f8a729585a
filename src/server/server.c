// An HTTP server for one user.
#include "server/server.h"

#include <errno.h>
#include <netinet/in.h>
#include <sys/random.h>

#include "report/api/api.h"
#include "server/microhttpd.h"

enum {
	TOKEN_BYTES = 16,
	TOKEN_LENGTH = 2 * TOKEN_BYTES,
	// Room for the path of a node that is 100,000 long names deep.
	MOST_BODY_BYTES = 64 << 20,
	IDLE_SECONDS = 300,
	BACKLOG = 64,
};

struct tk_server {
	int socket;
	uint16_t port;
	char *token;
	char *url;
	struct tk_microhttpd mhd;
	struct MHD_Daemon *daemon;
	tk_http_handler *handler;
	void *context;
};

// A request whose body is on its way.
struct upload {
	struct tk_buffer body;
	bool too_large;
};

static const char *const standing_headers[][2] = {
	{"Content-Security-Policy",
	 "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
	 "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
	{"Cache-Control", "no-store"},
	{"Cross-Origin-Opener-Policy", "same-origin"},
	{"Cross-Origin-Resource-Policy", "same-origin"},
	{"Referrer-Policy", "no-referrer"}, // The URL holds the token.
	{"X-Content-Type-Options", "nosniff"},
};

static struct tokay_error *make_token(char **out)
{
	uint64_t random[TOKEN_BYTES / sizeof(uint64_t)];
	if (getentropy(random, sizeof random))
		return tk_error_os(errno, NULL, "cannot make a secret for the URL");
	*out = tk_format("%016llx%016llx", (unsigned long long)random[0],
			 (unsigned long long)random[1]);
	return NULL;
}

static struct tokay_error *listen_on(struct tk_server *server, uint16_t port)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_port = htons(port),
				      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t size = sizeof address;
	server->socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (server->socket >= 0 &&
	    !setsockopt(server->socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) &&
	    !bind(server->socket, (struct sockaddr *)&address, size) &&
	    !listen(server->socket, BACKLOG) &&
	    !getsockname(server->socket, (struct sockaddr *)&address, &size)) {
		server->port = ntohs(address.sin_port);
		return NULL;
	}
	if (errno == EADDRINUSE)
		return tk_error(
			"port %u is in use; choose another with --port, or leave that out to get "
			"a free one",
			port);
	return tk_error("cannot listen on port %u of 127.0.0.1: %s", port, strerror(errno));
}

struct tokay_error *tk_server_create(uint16_t port, struct tk_server **out)
{
	TK_AUTO(server) struct tk_server *server = TK_NEW(struct tk_server, 1);
	TK_TRY(listen_on(server, port));
	TK_TRY(make_token(&server->token));
	TK_TRY(tk_microhttpd_load(&server->mhd));
	server->url = tk_format("http://127.0.0.1:%u/%s/", server->port, server->token);
	*out = TK_TAKE(server);
	return NULL;
}

void tk_server_destroy(struct tk_server *server)
{
	if (!server)
		return;
	if (server->daemon)
		server->mhd.stop_daemon(server->daemon); // It closes the socket.
	else
		tk_auto_close(&server->socket);
	free(server->token);
	free(server->url);
	free(server);
}

uint16_t tk_server_port(const struct tk_server *server)
{
	return server->port;
}

const char *tk_server_url(const struct tk_server *server)
{
	return server->url;
}

void tk_http_refuse(struct tk_http_response *response, unsigned status, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	TK_AUTO(free) char *message = tk_vformat(format, args);
	va_end(args);
	response->status = status;
	response->type = "application/json";
	tk_api_put_refusal(&response->body, message);
}

bool tk_http_allows(const struct tk_http_request *request, const char *methods,
		    struct tk_http_response *response)
{
	for (const char *at = methods; *at; at += strspn(at, ", ")) {
		size_t length = strcspn(at, ",");
		if (strlen(request->method) == length && !memcmp(at, request->method, length))
			return true;
		at += length;
	}
	tk_http_refuse(response, MHD_HTTP_METHOD_NOT_ALLOWED, "this path takes %s, not %s", methods,
		       request->method);
	response->allowed_methods = methods;
	return false;
}

// A page of another site can point its own name at loopback, but cannot change this header. Any
// port will do, since a tunnel may have its own.
static bool names_loopback(const char *host)
{
	static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
	for (size_t i = 0; host && i < TK_COUNT(names); i++) {
		if (strncasecmp(host, names[i], strlen(names[i])) != 0)
			continue;
		const char *port = host + strlen(names[i]);
		return !*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")]);
	}
	return false;
}

// Compares in constant time, so that timing does not reveal the token.
static bool has_token(const struct tk_server *server, const char *url)
{
	if (strlen(url) < TOKEN_LENGTH + 2)
		return false;
	unsigned difference = (url[0] != '/') | (url[TOKEN_LENGTH + 1] != '/');
	for (size_t i = 0; i < TOKEN_LENGTH; i++)
		difference |= (unsigned char)(url[i + 1] ^ server->token[i]);
	return !difference;
}

static const char *header_of(const struct tk_server *server, struct MHD_Connection *connection,
			     const char *name)
{
	return server->mhd.lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static bool admits(const struct tk_server *server, struct MHD_Connection *connection,
		   const char *url, struct tk_http_response *response)
{
	if (!names_loopback(header_of(server, connection, "Host")))
		tk_http_refuse(response, MHD_HTTP_FORBIDDEN,
			       "the Host header must be 127.0.0.1 or localhost");
	else if (!has_token(server, url))
		tk_http_refuse(response, MHD_HTTP_FORBIDDEN,
			       "the token is missing or wrong; open the whole URL that `tokay "
			       "view` printed");
	return !response->status;
}

static void add_headers(const struct tk_microhttpd *mhd, struct MHD_Response *reply,
			const struct tk_http_response *response)
{
	for (size_t i = 0; i < TK_COUNT(standing_headers); i++)
		mhd->add_response_header(reply, standing_headers[i][0], standing_headers[i][1]);
	if (response->type)
		mhd->add_response_header(reply, "Content-Type", response->type);
	if (response->allowed_methods)
		mhd->add_response_header(reply, "Allow", response->allowed_methods);
	if (response->allowed_origin) {
		mhd->add_response_header(reply, "Access-Control-Allow-Origin",
					 response->allowed_origin);
		mhd->add_response_header(reply, "Access-Control-Allow-Private-Network", "true");
	}
}

static enum MHD_Result send_response(const struct tk_microhttpd *mhd,
				     struct MHD_Connection *connection,
				     struct tk_http_response *response)
{
	struct MHD_Response *reply =
		response->lasting_body
			? mhd->create_response_from_buffer(response->lasting_size,
							   (void *)response->lasting_body,
							   MHD_RESPMEM_PERSISTENT)
			: mhd->create_response_from_buffer(response->body.size, response->body.data,
							   MHD_RESPMEM_MUST_COPY);
	tk_buffer_release(&response->body);
	if (!reply)
		return MHD_NO;
	add_headers(mhd, reply, response);
	enum MHD_Result result = mhd->queue_response(connection, response->status, reply);
	mhd->destroy_response(reply);
	return result;
}

// Called first with the headers, then for each part of the body, and last with none.
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *url,
				  const char *method, const char *version, const char *data,
				  size_t *size, void **state)
{
	struct tk_server *server = context;
	struct upload *upload = *state;
	struct tk_http_response response = {0};
	if (!upload) {
		if (!admits(server, connection, url, &response))
			return send_response(&server->mhd, connection, &response);
		*state = TK_NEW(struct upload, 1);
		return MHD_YES;
	}
	if (*size) {
		upload->too_large |= upload->body.size + *size > MOST_BODY_BYTES;
		if (!upload->too_large)
			tk_buffer_put(&upload->body, data, *size);
		*size = 0;
		return MHD_YES;
	}

	struct tk_http_request request = {.method = method,
					  .path = url + TOKEN_LENGTH + 2,
					  .origin = header_of(server, connection, "Origin"),
					  .body = tk_buffer_string(&upload->body)};
	if (upload->too_large)
		tk_http_refuse(&response, 413, "the request is over %d MB", MOST_BODY_BYTES >> 20);
	else if (strlen(request.body) != upload->body.size)
		tk_http_refuse(&response, MHD_HTTP_BAD_REQUEST, "the request holds a zero byte");
	else
		server->handler(server->context, &request, &response);
	return send_response(&server->mhd, connection, &response);
}

static void on_done(void *context, struct MHD_Connection *connection, void **state,
		    enum MHD_RequestTerminationCode code)
{
	struct upload *upload = TK_TAKE(*state);
	if (upload)
		tk_buffer_release(&upload->body);
	free(upload);
}

struct tokay_error *tk_server_start(struct tk_server *server, tk_http_handler *handler,
				    void *context)
{
	server->handler = handler;
	server->context = context;
	server->daemon = server->mhd.start_daemon(
		MHD_USE_AUTO_INTERNAL_THREAD, 0, NULL, NULL, on_request, server,
		MHD_OPTION_LISTEN_SOCKET, server->socket, MHD_OPTION_NOTIFY_COMPLETED, on_done,
		NULL, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
	return server->daemon ? NULL : tk_error("cannot start the server on port %u", server->port);
}
