// Turns the threads, stacks and names in a JFR chunk's pools into the profile's.
#include "formats/jfr/constants.h"

#include "base/hash.h"
#include "base/prefix.h"

void tk_jfr_constants_end_chunk(struct tk_jfr_constants *constants)
{
	tk_map_release(&constants->texts);
	tk_map_release(&constants->threads);
	tk_map_release(&constants->funcs);
	tk_map_release(&constants->stacks);
}

void tk_jfr_constants_release(struct tk_jfr_constants *constants)
{
	tk_jfr_constants_end_chunk(constants);
	tk_map_release(&constants->thread_by_ids);
	tk_buffer_release(&constants->text);
}

static uint32_t *slot_of(struct tk_map *cache, struct tk_jfr_value value)
{
	return tk_map_slot(cache, value.type ? tk_cursor_offset(&value.at) : 0);
}

// The JVM spells a class "java/lang/String". It adds a number and an address to the name of a
// hidden class, such as a lambda's, which differ from run to run.
static void tidy_class_name(struct tk_buffer *name)
{
	const char *text = tk_buffer_string(name), *lambda = strstr(text, "$$Lambda");
	const char *end = lambda ? lambda + strlen("$$Lambda") : strstr(text, "+0x");
	if (end)
		name->size = (size_t)(end - text);
	for (size_t i = 0; i < name->size; i++)
		if (name->data[i] == '/')
			name->data[i] = '.';
}

tk_string_id tk_jfr_text(struct tk_jfr_constants *constants, struct tk_jfr_value value)
{
	uint32_t *known = slot_of(&constants->texts, value);
	if (*known == TK_NONE) {
		constants->text.size = 0;
		tk_jfr_put_text(&constants->text, value);
		if (value.type && !strcmp(value.type->name, "java.lang.Class"))
			tidy_class_name(&constants->text);
		*known = tk_intern(constants->profile, tk_buffer_string(&constants->text)).i;
	}
	return (tk_string_id){*known};
}

// Virtual threads have no id from the system, and the JVM's own threads none from Java.
static uint32_t find_thread(struct tk_jfr_constants *constants, struct tk_jfr_value value)
{
	struct tk_profile *profile = constants->profile;
	int64_t os_id = tk_jfr_integer(tk_jfr_get(value, "osThreadId"));
	int64_t java_id = tk_jfr_integer(tk_jfr_get(value, "javaThreadId"));
	uint32_t *index = tk_map_slot(&constants->thread_by_ids,
				      tk_hash_add(tk_hash_u64((uint64_t)os_id), (uint64_t)java_id));
	if (*index == TK_NONE)
		*index = tk_profile_add_thread(profile, 0, os_id ? os_id : java_id,
					       value.type ? "(unnamed)" : "JVM");
	tk_string_id name = tk_jfr_text(constants, value);
	if (!name.i)
		name = tk_jfr_text(constants, tk_jfr_get(value, "osName"));
	struct tk_thread *thread = &profile->threads.items[*index];
	thread->name = name.i ? name : thread->name;
	thread->main = !strcmp(tk_string(profile, thread->name), "main");
	return *index;
}

uint32_t tk_jfr_thread(struct tk_jfr_constants *constants, struct tk_jfr_value thread)
{
	uint32_t *known = slot_of(&constants->threads, thread);
	if (*known == TK_NONE)
		*known = find_thread(constants, thread);
	return *known;
}

// JFR does not record a class's source file. In Java it is named after the outermost class, so the
// file is assumed unless the class is plainly another language's.
static tk_string_id assumed_file(struct tk_profile *profile, const char *class)
{
	TK_AUTO(free) char *path = tk_format("%.*s", (int)strcspn(class, "$"), class);
	size_t size = strlen(path);
	if (!size || (size > 2 && !strcmp(path + size - 2, "Kt")) ||
	    tk_starts_with(path, "kotlin") || tk_starts_with(path, "scala.") ||
	    tk_starts_with(path, "clojure.") || strstr(class, "$$"))
		return (tk_string_id){0};
	for (char *at = path; (at = strchr(at, '.'));)
		*at = '/';
	TK_AUTO(free) char *file = tk_format("%s.java", path);
	return tk_intern(profile, file);
}

static struct tk_func java_func(struct tk_profile *profile, tk_string_id class, const char *method)
{
	TK_AUTO(free)
	char *name = tk_format("%s%s%s", tk_string(profile, class), class.i ? "." : "", method);
	return (struct tk_func){.name = tk_intern(profile, name),
				.library = TK_NO_LIBRARY,
				.file = assumed_file(profile, tk_string(profile, class)),
				.flags = TK_FUNC_MANAGED};
}

// async-profiler writes a native function's library where a method's class would be.
static struct tk_func native_func(struct tk_profile *profile, tk_string_id library,
				  const char *name)
{
	return (struct tk_func){
		.name = tk_intern(profile, name),
		.library = library.i ? tk_libraries_intern(&profile->libraries,
							   (struct tk_library){.name = library})
				     : TK_NO_LIBRARY,
	};
}

static tk_func_id func_of(struct tk_jfr_constants *constants, struct tk_jfr_value method,
			  bool native)
{
	struct tk_profile *profile = constants->profile;
	uint32_t *known = slot_of(&constants->funcs, method);
	if (*known != TK_NONE)
		return (tk_func_id){*known};
	tk_string_id owner = tk_jfr_text(constants, tk_jfr_get(method, "type"));
	tk_string_id own = tk_jfr_text(constants, tk_jfr_get(method, "name"));
	const char *name = own.i ? tk_string(profile, own) : "(unknown)";
	struct tk_func func = (native ? native_func : java_func)(profile, owner, name);
	func.flags |= own.i ? 0 : TK_FUNC_UNNAMED;
	*known = tk_funcs_intern(&profile->funcs, func).i;
	return (tk_func_id){*known};
}

static tk_frame_id frame_of(struct tk_jfr_constants *constants, struct tk_jfr_value value)
{
	struct tk_profile *profile = constants->profile;
	const char *kind = tk_string(profile, tk_jfr_text(constants, tk_jfr_get(value, "type")));
	bool kernel = !strcmp(kind, "Kernel");
	bool native = kernel || !strcmp(kind, "C++") ||
		      (constants->has_native_frames && !strcmp(kind, "Native"));
	struct tk_frame frame =
		tk_frame_of(func_of(constants, tk_jfr_get(value, "method"), native));
	int64_t line = tk_jfr_integer(tk_jfr_get(value, "lineNumber"));
	frame.line = line > 0 && line < TK_NONE ? (uint32_t)line : 0;
	frame.inline_depth = !strcmp(kind, "Inlined");
	if (kernel)
		frame.category = tk_profile_category(profile, "Kernel", "orange");
	return tk_frames_intern(&profile->frames, frame);
}

// A trace has its innermost frame first, and only so many of them.
static tk_stack_id build_stack(struct tk_jfr_constants *constants, struct tk_jfr_value trace)
{
	struct tk_profile *profile = constants->profile;
	struct tk_cursor in;
	const struct tk_jfr_field *array = tk_jfr_find(trace, "frames", &in);
	if (!array || !array->is_array)
		return TK_NO_STACK;
	struct tk_jfr_field item = *array;
	item.is_array = false;
	TK_ARRAY(tk_frame_id) frames = {0};
	for (uint64_t left = tk_jfr_varint(&in); left && !in.failed; left--)
		TK_PUSH(frames, frame_of(constants, tk_jfr_take(trace.chunk, &item, &in)));
	if (tk_jfr_integer(tk_jfr_get(trace, "truncated")))
		TK_PUSH(frames, tk_profile_synthetic_frame(profile, TK_TRUNCATED_NAME));
	tk_stack_id stack = TK_NO_STACK;
	while (frames.count)
		stack = tk_stacks_intern(&profile->stacks, stack, frames.items[--frames.count]);
	free(frames.items);
	return stack;
}

tk_stack_id tk_jfr_stack(struct tk_jfr_constants *constants, struct tk_jfr_value trace)
{
	uint32_t *known = slot_of(&constants->stacks, trace);
	if (*known == TK_NONE)
		*known = build_stack(constants, trace).i;
	return (tk_stack_id){*known};
}
