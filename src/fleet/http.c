// Posts requests to one server, through libcurl.
#include "fleet/http.h"

#include <errno.h>
#include <stdatomic.h>

#include "base/alloc.h"
#include "fleet/curl.h"

#define SET(name, value) http->curl.easy_setopt(http->handle, CURLOPT_##name, value)

enum {
	CONNECT_TIMEOUT_MS = 10000,
};

struct tk_http {
	struct tk_curl curl;
	CURL *handle;
	char *url; // Without the user.
	char *password;
	atomic_bool cancelled;
	char failure[CURL_ERROR_SIZE];
};

void tk_http_destroy(struct tk_http *http)
{
	if (!http)
		return;
	if (http->handle)
		http->curl.easy_cleanup(http->handle);
	free(http->url);
	free(http->password);
	free(http);
}
TK_DEFINE_AUTO(http, struct tk_http)

// NULL if the URL has no such part.
static char *url_part(struct tk_http *http, CURLU *url, CURLUPart part, unsigned flags)
{
	char *text = NULL;
	char *copy = http->curl.url_get(url, part, &text, flags) ? NULL : tk_strdup(text);
	http->curl.free(text);
	return copy;
}

// No error quotes the URL, which may hold a password in a form that was not understood.
static struct tokay_error *take_url(struct tk_http *http, CURLU *url, const char *text)
{
	if ((strncmp(text, "http://", 7) != 0 && strncmp(text, "https://", 8) != 0) ||
	    http->curl.url_set(url, CURLUPART_URL, text, 0))
		return tk_error_usage("the server's URL must look like http://HOST:8123 or "
				      "https://USER@HOST:8443");
	TK_AUTO(free) char *password = url_part(http, url, CURLUPART_PASSWORD, 0);
	TK_AUTO(free) char *path = url_part(http, url, CURLUPART_PATH, 0);
	if (password || strpbrk(text, "?#") || (path && strchr(path, '@')))
		return tk_error_usage(
			"the server's URL may hold no password and no parameters; put the "
			"password in TOKAY_FLEET_PASSWORD, or in a file for --password-file");

	TK_AUTO(free) char *user = url_part(http, url, CURLUPART_USER, CURLU_URLDECODE);
	if (user || *http->password) {
		SET(USERNAME, user ? user : "default");
		SET(PASSWORD, http->password);
	}
	http->curl.url_set(url, CURLUPART_USER, NULL, 0);
	http->url = url_part(http, url, CURLUPART_URL, 0);
	return http->url ? NULL : tk_error_usage("the server's URL is not valid");
}

static size_t receive(char *data, size_t size, size_t count, void *answer)
{
	tk_buffer_put(answer, data, size * count);
	return size * count;
}

static int should_stop(void *context, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
	return ((struct tk_http *)context)->cancelled;
}

struct tokay_error *tk_http_create(const struct tk_http_options *options, struct tk_http **out)
{
	TK_AUTO(http) struct tk_http *http = TK_NEW(struct tk_http, 1);
	http->password = tk_strdup(options->password ? options->password : "");
	TK_TRY(tk_curl_load(&http->curl));
	http->handle = http->curl.easy_init();
	CURLU *url = http->curl.url();
	if (!http->handle || !url)
		tk_out_of_memory();
	struct tokay_error *error = take_url(http, url, options->url);
	http->curl.url_cleanup(url);
	TK_TRY(error);

	if (options->ca_file) {
		if (access(options->ca_file, R_OK))
			return tk_error_os(errno, options->ca_file, "cannot open");
		SET(CAINFO, options->ca_file);
		SET(CAPATH, NULL);
	}
	SET(NOSIGNAL, 1L);
	SET(CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
	SET(TIMEOUT_MS, (long)TK_MAX(options->timeout_ns / 1000000, 1));
	SET(ERRORBUFFER, http->failure);
	SET(WRITEFUNCTION, receive);
	SET(XFERINFOFUNCTION, should_stop);
	SET(XFERINFODATA, http);
	SET(NOPROGRESS, 0L);
	SET(USERAGENT, "tokay");
	*out = TK_TAKE(http);
	return NULL;
}

const char *tk_http_name(const struct tk_http *http)
{
	return http->url;
}

void tk_http_cancel(struct tk_http *http)
{
	http->cancelled = true;
}

void tk_http_put_parameter(struct tk_http *http, struct tk_buffer *out, const char *name,
			   const char *value)
{
	char *escaped = http->curl.easy_escape(http->handle, value, 0);
	if (!escaped)
		tk_out_of_memory();
	tk_buffer_printf(out, "%s=%s&", name, escaped);
	http->curl.free(escaped);
}

static struct tokay_error *explain(const struct tk_http *http, CURLcode code)
{
	const char *cause = *http->failure ? http->failure : http->curl.easy_strerror(code);
	if (code == CURLE_PEER_FAILED_VERIFICATION)
		return tk_error("the server is not trusted (%s); give its authority's certificate "
				"with --ca-file",
				cause);
	if (code == CURLE_ABORTED_BY_CALLBACK)
		return tk_error("no answer in time");
	if (code == CURLE_OPERATION_TIMEDOUT)
		return tk_error("no answer in time (%s)", cause);
	if (code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_HOST)
		return tk_error("cannot reach the server (%s)", cause);
	return tk_error("the request failed (%s)", cause);
}

struct tokay_error *tk_http_post(struct tk_http *http, struct tk_client_request request,
				 struct tk_buffer *answer, long *status)
{
	if (http->cancelled)
		return explain(http, CURLE_ABORTED_BY_CALLBACK);
	TK_AUTO(free) char *url = tk_format("%s?%s", http->url, request.parameters);
	TK_AUTO(free) char *type = tk_format("Content-Type: %s", request.content_type);
	struct curl_slist *headers =
		http->curl.slist_append(http->curl.slist_append(NULL, type), "Expect:");
	SET(URL, url);
	SET(HTTPHEADER, headers);
	SET(POSTFIELDSIZE_LARGE, (curl_off_t)request.body->size);
	SET(POSTFIELDS, request.body->size ? request.body->data : "");
	SET(WRITEDATA, answer);
	*http->failure = 0;
	CURLcode code = http->curl.easy_perform(http->handle);
	http->curl.slist_free_all(headers);
	http->curl.easy_getinfo(http->handle, CURLINFO_RESPONSE_CODE, status);
	return code ? explain(http, code) : NULL;
}

void tk_http_hide_password(const struct tk_http *http, char *text)
{
	size_t length = strlen(http->password);
	for (char *at = text; length && (at = strstr(at, http->password));) {
		memset(at, '*', TK_MIN(length, (size_t)3));
		at += TK_MIN(length, (size_t)3);
		if (length > 3)
			memmove(at, at + length - 3, strlen(at + length - 3) + 1);
	}
}
