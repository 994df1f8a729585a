// What the server has at each path.
#include "server/routes.h"

#include <ctype.h>

#include "base/text.h"
#include "formats/export.h"
#include "report/api/api.h"
#include "report/api/request.h"
#include "server/assets.h"

#define API_PREFIX "api/"
#define FIREFOX_ORIGIN "https://profiler.firefox.com"
#define FIREFOX_PATH "profile.json"

enum {
	OK = 200,
	FORBIDDEN = 403,
	NOT_FOUND = 404,
};

extern const struct tk_exporter tk_export_html;

static struct tokay_error *export_page(const struct tk_api *api, const char *form,
				       struct tk_buffer *out)
{
	TK_AUTO(request) struct tk_request request;
	TK_TRY(tk_request_read(form, "", &request));
	const char *name;
	const struct tk_profile *profile =
		tk_api_profile(api, request.file == TK_NONE ? 0 : request.file, &name);
	if (!profile)
		return tk_error_usage("there is no file %u", request.file);
	struct tk_export job = {profile, tk_base_name(name), "", .view = request.view};
	return tk_export_html.write(&job, out);
}

static void answer_export(const struct tk_api *api, const char *form,
			  struct tk_http_response *response)
{
	TK_AUTO(error) struct tokay_error *error = export_page(api, form, &response->body);
	if (error) {
		response->body.size = 0;
		tk_http_refuse(response, error->usage ? TK_API_BAD_REQUEST : TK_API_FAILED, "%s",
			       error->message);
		return;
	}
	// The page only saves it. It is not sent as text/html, so that no browser runs it on this
	// origin.
	response->type = "application/octet-stream";
	response->status = OK;
}

void tk_route_viewer(void *context, const struct tk_http_request *request,
		     struct tk_http_response *response)
{
	if (!strncmp(request->path, API_PREFIX, strlen(API_PREFIX))) {
		if (!tk_http_allows(request, "POST", response))
			return;
		if (!strcmp(request->path, API_PREFIX "export")) {
			answer_export(context, request->body, response);
			return;
		}
		response->type = "application/json";
		response->status = tk_api_ask(context, request->path + strlen(API_PREFIX),
					      request->body, &response->body);
		return;
	}
	const struct tk_asset *asset = tk_asset(*request->path ? request->path : "index.html");
	if (!asset)
		tk_http_refuse(response, NOT_FOUND, "there is nothing at '%s'", request->path);
	else if (tk_http_allows(request, "GET, HEAD", response))
		*response = (struct tk_http_response){.status = OK,
						      .type = asset->type,
						      .lasting_body = asset->data,
						      .lasting_size = tk_asset_size(asset)};
}

void tk_route_firefox(void *context, const struct tk_http_request *request,
		      struct tk_http_response *response)
{
	const struct tk_buffer *profile = context;
	if (strcmp(request->path, FIREFOX_PATH) != 0) {
		tk_http_refuse(response, NOT_FOUND, "there is nothing at '%s'", request->path);
	} else if (request->origin && strcmp(request->origin, FIREFOX_ORIGIN) != 0) {
		tk_http_refuse(response, FORBIDDEN,
			       "only " FIREFOX_ORIGIN " may fetch this profile");
	} else if (tk_http_allows(request, "GET, HEAD, OPTIONS", response)) {
		*response =
			(struct tk_http_response){.status = OK, .allowed_origin = FIREFOX_ORIGIN};
		if (!strcmp(request->method, "OPTIONS"))
			return;
		response->type = "application/json";
		response->lasting_body = profile->data;
		response->lasting_size = profile->size;
	}
}

char *tk_firefox_url(const struct tk_server *server)
{
	TK_AUTO(buffer) struct tk_buffer url = {0};
	tk_buffer_text(&url, FIREFOX_ORIGIN "/from-url/");
	for (const char *at = tk_server_url(server); *at; at++)
		tk_buffer_printf(&url, isalnum(*at) || *at == '.' ? "%c" : "%%%02X", *at);
	return tk_format("%s" FIREFOX_PATH "/", tk_buffer_string(&url));
}
