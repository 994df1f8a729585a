// Takes a file through detection, its reader, and the steps that every profile shares.
#include "formats/open.h"

#include "formats/demangle.h"
#include "formats/detect.h"
#include "profile/prepare.h"
#include "store/store.h"

void tk_import_accept_cut(struct tk_json_reader *json, struct tk_profile *profile)
{
	if (!json->cut || !json->error)
		return;
	if (!json->in->cut)
		tk_profile_warn(profile, "%s; what came before is shown", json->error->message);
	profile->incomplete = true;
	tk_error_destroy(TK_TAKE(json->error));
}

struct tokay_error *tk_import_json(const struct tk_importer *importer, struct tk_input *in,
				   struct tk_profile *profile)
{
	TK_AUTO(json) struct tk_json_reader json = {.in = in};
	TK_AUTO(error) struct tokay_error *error = importer->read_json(&json, profile);
	if (!error && !tk_json_at_end(&json))
		tk_json_fail(&json,
			     "more follows the end of the JSON; to join profiles, use tokay merge");
	return json.error ? TK_TAKE(json.error) : TK_TAKE(error);
}

static struct tokay_error *check_depth(const struct tk_stack_table *stacks)
{
	if (stacks->count <= TK_MAX_STACK_DEPTH)
		return NULL;
	TK_AUTO(free) uint32_t *depth = TK_NEW(uint32_t, stacks->count);
	for (uint32_t row = 0; row < stacks->count; row++) {
		uint32_t parent = stacks->parent[row].i;
		depth[row] = parent < row ? depth[parent] + 1 : 1;
		if (depth[row] > TK_MAX_STACK_DEPTH)
			return tk_error("a stack is deeper than the limit of %d frames",
					TK_MAX_STACK_DEPTH);
	}
	return NULL;
}

static struct tokay_error *import(struct tk_input *in, struct tk_profile **out)
{
	const struct tk_importer *importer;
	TK_TRY(tk_detect(in, &importer));
	struct tk_profile *profile = *out = tk_profile_create();
	profile->format = tk_intern(profile, importer->name);
	TK_TRY(importer->read ? importer->read(in, profile)
			      : tk_import_json(importer, in, profile));
	TK_TRY(check_depth(&profile->stacks));
	return tk_profile_finish(profile);
}

static struct tokay_error *read_any(struct tk_input *in, struct tk_profile **out)
{
	enum {
		SIGNATURE_BYTES = 64
	};
	size_t size = tk_input_peek(in, SIGNATURE_BYTES);
	if (!tk_store_recognises(in->at, size))
		return import(in, out);
	tk_input_expect_compressed(in);
	struct tk_cursor whole;
	TK_TRY(tk_input_whole(in, &whole));
	return tk_store_read(whole.at, tk_cursor_left(&whole), out);
}

// If the stream was damaged or cut short, that error replaces the one that it caused in the reader.
static struct tokay_error *prefer_stream_error(struct tk_input *in, struct tokay_error *error)
{
	struct tokay_error **cause = in->error ? &in->error : &in->cut;
	if (!*cause || !(in->error || error))
		return error;
	tk_error_destroy(error);
	return TK_TAKE(*cause);
}

static struct tokay_error *read_profile(struct tk_input *in, const struct tk_open_options *options,
					struct tk_profile **out)
{
	TK_AUTO(profile) struct tk_profile *profile = NULL;
	in->symbol_dirs = options ? options->symbol_dirs : NULL;
	TK_TRY(prefer_stream_error(in, read_any(in, &profile)));
	if (in->cut) {
		tk_profile_warn(profile, "%s; what came before is shown", in->cut->message);
		profile->incomplete = true;
	}
	struct tk_open_options wanted = options ? *options : (struct tk_open_options){0};
	if (!wanted.as_stored && !wanted.no_demangle)
		tk_profile_demangle(profile);
	if (!wanted.as_stored)
		TK_TRY(tk_profile_prepare(profile, wanted.category_rules));
	*out = TK_TAKE(profile);
	return NULL;
}

struct tokay_error *tk_open(const char *path, const struct tk_open_options *options,
			    struct tk_profile **out)
{
	TK_AUTO(input) struct tk_input *in = NULL;
	struct tokay_error *error = tk_input_open(path, &in);
	return tk_error_in_file(error ? error : read_profile(in, options, out),
				strcmp(path, "-") ? path : "standard input");
}

struct tokay_error *tk_open_bytes(const void *data, size_t size, const char *name,
				  const struct tk_open_options *options, struct tk_profile **out)
{
	TK_AUTO(input) struct tk_input *in = tk_input_over(data, size);
	return tk_error_in_file(read_profile(in, options, out), name);
}
