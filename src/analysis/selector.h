// Finds the functions that a user names, and names functions so that they are found again.
#pragma once

#include "analysis/functions.h"

// `text` is an exact name, NAME@LIBRARY, NAME@FILE[:LINE[:COLUMN]], a name without its arguments,
// templates or outer scopes, or /regex/. Gives a flag for each function, to be freed; the usage
// error for an unknown or ambiguous name lists the candidates.
TK_MUST_USE struct tokay_error *tk_select_functions(const struct tk_profile *profile,
						    const char *text, bool **out);

// The same, among the profile's functions and those flagged in `made`, which may be NULL.
// `*absent` tells whether it failed because nothing matches. `steps` is as in
// tk_regex_share_steps().
TK_MUST_USE struct tokay_error *tk_select_among(const struct tk_profile *profile, const bool *made,
						const char *text, int64_t *steps, bool *absent,
						bool **out);

// The shortest text that selects the function and none of its namesakes.
void tk_put_selector(struct tk_buffer *out, const struct tk_profile *profile, uint32_t function);

// The same, but a long name loses its arguments and templates if it still selects the function
// alone.
void tk_put_short_selector(struct tk_buffer *out, const struct tk_profile *profile,
			   uint32_t function);

// The PATH for --focus-subtree, --focus-inverted or --merge-node. It leaves out what --by added.
void tk_put_path(struct tk_buffer *out, const struct tk_profile *profile, const uint32_t *functions,
		 size_t count);
// One of its names, escaped.
void tk_put_path_name(struct tk_buffer *out, const char *name);
