// Reads a name from the table that a walker of Java frames has filled.
#include "stacks/java_frames.h"

#include "base/buffer.h"
#include "base/modified_utf8.h"

static const char *const fixed_names[TK_JAVA_FIXED_NAMES] = {
	[TK_JAVA_NO_NAME] = "(unknown Java method)",
	[TK_JAVA_NO_ROOM] = "(Java method with no room for its name)",
	[TK_JAVA_INTERPRETER] = "Interpreter",
	[TK_JAVA_CALL_STUB] = "call_stub",
	[TK_JAVA_STUB] = "JVM stub",
	[TK_JAVA_NATIVE_GAP] = "(unwalkable: native frames)",
	[TK_JAVA_UNKNOWN_CODE] = "(unwalkable: unknown code)",
	[TK_JAVA_BAD_INTERPRETED] = "(unwalkable: interpreted frame)",
	[TK_JAVA_BAD_COMPILED] = "(unwalkable: compiled frame)",
	[TK_JAVA_BAD_STUB] = "(unwalkable: stub)",
	[TK_JAVA_DEOPTIMIZING] = "(unwalkable: deoptimising)",
	[TK_JAVA_IN_HEAP] = "(unwalkable: virtual thread's frames in the heap)",
};

// What the JVM generates for itself: the interpreter and the stubs.
static tk_library_id vm_library(struct tk_profile *profile)
{
	return tk_libraries_intern(&profile->libraries,
				   (struct tk_library){.name = tk_intern(profile, "[jvm]")});
}

static tk_func_id fixed_func(struct tk_profile *profile, uint32_t number)
{
	uint32_t flags = number <= TK_JAVA_NO_ROOM ? TK_FUNC_MANAGED | TK_FUNC_UNNAMED
			 : number <= TK_JAVA_STUB  ? 0
						   : TK_FUNC_SYNTHETIC | TK_FUNC_BOTH;
	return tk_funcs_intern(
		&profile->funcs,
		(struct tk_func){.name = tk_intern(profile, fixed_names[number]),
				 .library = flags ? TK_NO_LIBRARY : vm_library(profile),
				 .flags = flags});
}

static tk_string_id intern_text(struct tk_profile *profile, struct tk_buffer *text)
{
	text->size = tk_from_modified_utf8(text->data, text->size);
	return tk_intern(profile, tk_buffer_string(text));
}

// The file is named as it lies under a root of sources: "java/util/HashMap.java".
static tk_func_id named_func(struct tk_profile *profile, const struct tk_java_name *sizes,
			     const char *texts)
{
	struct tk_java_name name = *sizes;
	TK_AUTO(buffer) struct tk_buffer text = {0};
	tk_buffer_put(&text, texts, name.class_size);
	size_t package_size = 0;
	for (size_t i = 0; i < text.size; i++) {
		if (text.data[i] == '/') {
			text.data[i] = '.';
			package_size = i + 1;
		}
	}
	tk_buffer_text(&text, name.class_size ? "." : "");
	tk_buffer_put(&text, texts + name.class_size, name.method_size);
	struct tk_func func = {
		.name = intern_text(profile, &text),
		.library = name.class_size ? TK_NO_LIBRARY : vm_library(profile),
		.line = name.line,
		.flags = name.class_size ? TK_FUNC_MANAGED : 0,
	};
	if (name.file_size) {
		text.size = 0;
		tk_buffer_put(&text, texts, package_size);
		tk_buffer_put(&text, texts + name.class_size + name.method_size, name.file_size);
		func.file = intern_text(profile, &text);
	}
	return tk_funcs_intern(&profile->funcs, func);
}

static tk_func_id func_of(struct tk_profile *profile, const uint64_t *table, uint32_t number)
{
	if (number < TK_JAVA_FIXED_NAMES)
		return fixed_func(profile, number);
	struct tk_java_name name = {0};
	size_t texts_at = (size_t)number * TK_JAVA_NAME_ALIGNMENT + sizeof name;
	if (table && texts_at <= TK_JAVA_NAMES_BYTES)
		memcpy(&name, table + number, sizeof name);
	if (!name.method_size ||
	    texts_at + name.class_size + name.method_size + name.file_size > TK_JAVA_NAMES_BYTES)
		return fixed_func(profile, TK_JAVA_NO_NAME);
	return named_func(profile, &name, (const char *)table + texts_at);
}

tk_frame_id tk_java_frame(struct tk_profile *profile, const uint64_t *table, uint64_t code)
{
	struct tk_frame frame = tk_frame_of(func_of(profile, table, tk_java_code_name(code)));
	frame.line = tk_java_code_line(code);
	frame.inline_depth = tk_java_code_inline_depth(code);
	return tk_frames_intern(&profile->frames, frame);
}
