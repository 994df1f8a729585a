// Writes and reads the rows of the table `frames`.
#include "fleet/frames.h"

// The columns that end in `_kind`.
enum {
	KIND_NONE,
	KIND_PLAIN,
	KIND_FLAGGED,      // A managed library, or a platform category.
	KIND_FILE_OFFSETS, // A library whose frames hold offsets in its file, and not addresses.
};

static uint8_t library_kind(const struct tk_library *library)
{
	if (library->managed)
		return KIND_FLAGGED;
	return library->file_offsets ? KIND_FILE_OFFSETS : KIND_PLAIN;
}

static void put_library(struct tk_buffer *out, const struct tk_profile *profile, tk_library_id id)
{
	struct tk_library library =
		id.i == TK_NONE ? (struct tk_library){0} : *tk_library(profile, id);
	tk_row_text(out, tk_string(profile, library.name));
	tk_row_text(out, tk_string(profile, library.path));
	tk_row_text(out, tk_string(profile, library.build_id));
	tk_buffer_byte(out, id.i == TK_NONE ? KIND_NONE : library_kind(&library));
}

static tk_library_id take_library(struct tk_cursor *in, struct tk_profile *profile)
{
	struct tk_library library = {.name = tk_row_take_text(in, profile)};
	library.path = tk_row_take_text(in, profile);
	library.build_id = tk_row_take_text(in, profile);
	uint8_t kind = tk_cursor_u8(in);
	library.managed = kind == KIND_FLAGGED;
	library.file_offsets = kind == KIND_FILE_OFFSETS;
	return kind == KIND_NONE ? TK_NO_LIBRARY
				 : tk_libraries_intern(&profile->libraries, library);
}

static void put_category(struct tk_buffer *out, const struct tk_profile *profile, uint8_t row)
{
	bool none = row == TK_NO_CATEGORY;
	struct tk_category category =
		none ? (struct tk_category){0} : profile->categories.items[row];
	tk_row_text(out, tk_string(profile, category.name));
	tk_row_text(out, tk_string(profile, category.color));
	tk_buffer_byte(out, none ? KIND_NONE : KIND_PLAIN + category.platform);
}

static uint8_t take_category(struct tk_cursor *in, struct tk_profile *profile)
{
	tk_string_id name = tk_row_take_text(in, profile);
	tk_string_id color = tk_row_take_text(in, profile);
	uint8_t kind = tk_cursor_u8(in);
	if (kind == KIND_NONE)
		return TK_NO_CATEGORY;
	uint8_t row =
		tk_profile_category(profile, tk_string(profile, name), tk_string(profile, color));
	if (row != TK_NO_CATEGORY)
		profile->categories.items[row].platform |= kind == KIND_FLAGGED;
	return row;
}

void tk_row_frame(struct tk_buffer *out, const struct tk_profile *profile, tk_frame_id id)
{
	const struct tk_frame *frame = tk_frame(profile, id);
	const struct tk_func *func = tk_func(profile, frame->func);
	tk_row_text(out, tk_string(profile, func->name));
	tk_row_text(out, tk_string(profile, func->file));
	tk_row_u32(out, func->line);
	tk_row_u32(out, func->column);
	tk_row_u32(out, func->flags);
	tk_row_u64(out, func->distinction);
	put_library(out, profile, func->library);

	put_library(out, profile, frame->library);
	tk_row_u64(out, frame->address);
	tk_row_text(out, tk_string(profile, frame->file));
	tk_row_u32(out, frame->line);
	tk_row_u32(out, frame->inline_depth);
	put_category(out, profile, frame->category);
}

tk_frame_id tk_row_take_frame(struct tk_cursor *in, struct tk_profile *profile)
{
	struct tk_func func = {.name = tk_row_take_text(in, profile)};
	func.file = tk_row_take_text(in, profile);
	func.line = tk_cursor_u32(in);
	func.column = tk_cursor_u32(in);
	func.flags = tk_cursor_u32(in);
	func.distinction = tk_cursor_u64(in);
	func.library = take_library(in, profile);

	struct tk_frame frame = {.func = tk_funcs_intern(&profile->funcs, func)};
	frame.library = take_library(in, profile);
	frame.address = tk_cursor_u64(in);
	frame.file = tk_row_take_text(in, profile);
	frame.line = tk_cursor_u32(in);
	frame.inline_depth = (uint16_t)tk_cursor_u32(in);
	frame.category = take_category(in, profile);
	return tk_frames_intern(&profile->frames, frame);
}
