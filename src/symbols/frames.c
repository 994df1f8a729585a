// Puts what a binary says of an address into a profile.
#include "symbols/frames.h"

#include "profile/naming.h"

static tk_func_id intern_function(struct tk_profile *profile, tk_library_id library,
				  const struct tk_source_function *function)
{
	struct tk_func func = {
		.name = tk_intern(profile, function->name),
		.library = library,
		.file = tk_intern(profile, function->file),
		.line = function->line,
		.distinction = function->distinction,
	};
	return tk_funcs_intern(&profile->funcs, func);
}

static void add_naming(struct tk_profile *profile, tk_frame_id bare, struct tk_frame named)
{
	TK_PUSH(profile->namings,
		{.bare = bare, .named = tk_frames_intern(&profile->frames, named)});
}

void tk_name_frame(struct tk_profile *profile, tk_frame_id frame,
		   const struct tk_resolved *resolved)
{
	const struct tk_frame *old = tk_frame(profile, frame);
	struct tk_frame named = tk_frame_at(old->library, old->address);
	named.category = old->category;
	if (!resolved->count) {
		named.func = tk_profile_unnamed_func(profile, named.library, resolved->start);
		add_naming(profile, frame, named);
	}
	for (size_t depth = 0; depth < resolved->count && depth <= UINT16_MAX; depth++) {
		const struct tk_call *call = &resolved->calls[depth];
		named.func = intern_function(profile, named.library, call->function);
		named.file = tk_intern(profile, call->file);
		if (named.file.i == tk_func(profile, named.func)->file.i)
			named.file.i = 0;
		named.line = call->line;
		named.inline_depth = (uint16_t)depth;
		add_naming(profile, frame, named);
	}
}
