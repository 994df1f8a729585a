// Reads a Firefox profile from the binary container that samply and the Firefox Profiler write.
#include "formats/importer.h"
#include "formats/jslb/text.h"

extern const struct tk_importer tk_import_firefox;

static enum tk_match recognise(const char *head, size_t size)
{
	return strncmp(head, TK_JSLB_MAGIC, strlen(TK_JSLB_MAGIC)) ? TK_MATCH_NO : TK_MATCH_SURE;
}

// Slabs that the profile does not use may be missing too.
static bool is_cut(const struct tk_jslb *jslb)
{
	for (uint32_t index = 0; index < jslb->slab_count; index++)
		if (tk_jslb_slab(jslb, index).cut)
			return true;
	return false;
}

static struct tokay_error *read_jslb(struct tk_input *in, struct tk_profile *profile)
{
	struct tk_cursor file;
	struct tk_jslb jslb;
	TK_TRY(tk_input_whole(in, &file));
	TK_TRY(tk_jslb_open(file, &jslb));

	TK_AUTO(input) struct tk_input *text = tk_jslb_text(&jslb);
	struct tokay_error *error = tk_import_json(&tk_import_firefox, text, profile);
	// tk_open() reports why an input stopped, in place of what the reader then saw.
	in->error = TK_TAKE(text->error);
	if (!in->cut && (text->cut || (!error && is_cut(&jslb))))
		in->cut = tk_jslb_cut_error(&jslb);
	return error;
}

const struct tk_importer tk_import_jslb = {
	.name = "jslb",
	.recognise = recognise,
	.read = read_jslb,
};
