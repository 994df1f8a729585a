// Matches functions against a pprof profile's "drop_frames" and "keep_frames".
#include "formats/pprof/drop_frames.h"

void tk_pprof_dropper_release(struct tk_pprof_dropper *dropper)
{
	tk_regex_destroy(TK_TAKE(dropper->drop));
	tk_regex_destroy(TK_TAKE(dropper->keep));
}

// A pattern is for the whole of a name.
static struct tokay_error *compile(const char *pattern, struct tk_regex **out)
{
	TK_AUTO(free) char *anchored = tk_format("^(?:%s)$", pattern);
	return *pattern ? tk_regex_create(anchored, TK_REGEX_GO, out) : NULL;
}

void tk_pprof_dropper_start(struct tk_pprof_dropper *dropper, struct tk_profile *profile,
			    const char *drop, const char *keep)
{
	TK_AUTO(error) struct tokay_error *error = compile(drop, &dropper->drop);
	if (dropper->drop)
		error = compile(keep, &dropper->keep);
	if (!error)
		return;
	tk_profile_warn(profile, "the frames that the file asks to drop are kept: %s",
			error->message);
	tk_pprof_dropper_release(dropper);
}

// The length of a name without its list of parameters.
static size_t length_before_parameters(const char *name)
{
	static const char anonymous[] = "(anonymous namespace)", call[] = "operator()";
	const char *at = name;
	while (*at) {
		if (!strncmp(at, anonymous, strlen(anonymous)))
			at += strlen(anonymous);
		else if (!strncmp(at, call, strlen(call)))
			at += strlen(call);
		else if (*at == '(')
			break;
		else
			at++;
	}
	return (size_t)(at - name);
}

struct tokay_error *tk_pprof_drops(struct tk_pprof_dropper *dropper, const char *name, bool *out)
{
	*out = false;
	if (!dropper->drop || !*name)
		return NULL;
	name += *name == '.'; // PowerPC's first ELF ABI puts it before each function.
	TK_AUTO(free) char *bare = tk_strndup(name, length_before_parameters(name));
	TK_TRY(tk_regex_matches(dropper->drop, bare, out));
	bool kept = false;
	if (*out && dropper->keep)
		TK_TRY(tk_regex_matches(dropper->keep, bare, &kept));
	*out = *out && !kept;
	return NULL;
}
