// Answers the viewer's requests, over HTTP and in WebAssembly alike. viewer/src/protocol.ts says
// what may be asked, and what comes back.
#pragma once

#include "analysis/query.h"
#include "profile/profile.h"

enum {
	TK_API_MOST_FILES = 2,
};

struct tk_api;

// Called when a live page polls. It may call tk_api_replace(), and returns whether any file is
// still being recorded.
typedef bool tk_api_refresher(void *context, struct tk_api *api);

struct tk_api_options {
	// The profiles must outlive the API. The second is NULL unless two are compared.
	const struct tk_profile *profiles[TK_API_MOST_FILES];
	const char *names[TK_API_MOST_FILES];
	const char *version;
	const struct tk_query *first_query; // May be NULL.
	// Of each profile's source text and machine code; NULL where there are no files to read.
	struct tk_source_provider *providers[TK_API_MOST_FILES];
	// NULL unless a file is still being recorded.
	tk_api_refresher *refresh;
	void *refresh_context;
};

// It serves one thread at a time.
struct tk_api *tk_api_create(const struct tk_api_options *options);
void tk_api_destroy(struct tk_api *api);
TK_DEFINE_AUTO(api, struct tk_api)

// Puts a later reading in the place of a file's profile, which must last until this returns. Its
// own functions must have kept their ids.
void tk_api_replace(struct tk_api *api, uint32_t file, const struct tk_profile *profile,
		    struct tk_source_provider *provider);

// NULL if there is no such file.
const struct tk_profile *tk_api_profile(const struct tk_api *api, uint32_t file, const char **name);

enum tk_api_status {
	TK_API_OK = 200,
	TK_API_BAD_REQUEST = 400,
	TK_API_NOT_FOUND = 404,
	TK_API_FAILED = 500,
};

// Puts the answer to a form-encoded request in `out`, which has no sink; or else a refusal.
enum tk_api_status tk_api_ask(struct tk_api *api, const char *endpoint, const char *form,
			      struct tk_buffer *out);

// {"error": MESSAGE}
void tk_api_put_refusal(struct tk_buffer *out, const char *message);
