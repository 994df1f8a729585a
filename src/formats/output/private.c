// Removes what is private from a profile that is to be shared.
//
// The copy gets every string through one filter, and none that nothing uses, so no table can be
// forgotten.
#include "formats/output/private.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/map.h"
#include "profile/copy.h"
#include "profile/wait_labels.h"

// What ends a path or a URL that lies within a longer name.
#define CLOSERS ")\"'>\n"

struct scrubber {
	const char *home;
	struct tk_string_table names; // Of users and hosts.
	struct tk_string_table urls;  // Numbered, so that scripts stay apart.
	const char *command;
	struct tk_buffer out;
};

static void tk_auto_scrubber(struct scrubber *scrubber)
{
	tk_strings_release(&scrubber->names);
	tk_strings_release(&scrubber->urls);
	tk_buffer_release(&scrubber->out);
}

static size_t length_if_starts(const char *text, const char *start)
{
	size_t length = strlen(start);
	return strncmp(text, start, length) ? 0 : length;
}

static bool is_word_byte(char byte)
{
	return isalnum((uint8_t)byte) || (uint8_t)byte >= 0x80;
}

// The length of a folder of homes, such as "/home/", if one starts here.
static size_t match_homes(const char *at)
{
	static const char *const folders[] = {"/home/", "/Users/", "\\Users\\"};
	size_t length = 0;
	for (size_t i = 0; !length && i < TK_COUNT(folders); i++)
		length = length_if_starts(at, folders[i]);
	return length;
}

// Each of these returns the length of what it matches at `at`, or 0.

// A path in a home, but for its file name.
static size_t match_home_path(const struct scrubber *scrubber, const char *text, const char *at)
{
	size_t length = match_homes(at);
	if (length) {
		length += strcspn(at + length, "/\\" CLOSERS);
	} else {
		length = length_if_starts(at, scrubber->home);
		if (!length && (at == text || !is_word_byte(at[-1])))
			length = length_if_starts(at, "/root");
		if (!length || is_word_byte(at[length]))
			return 0;
	}
	// A string that is a path as a whole may have any character in a folder's name.
	const char *end = at + length + strcspn(at + length, at == text ? "" : CLOSERS);
	while (end > at + length && *end != '/' && *end != '\\')
		end--;
	return (size_t)(end - at);
}

static size_t match_url(const char *text, const char *at)
{
	if (at > text && is_word_byte(at[-1]))
		return 0;
	size_t scheme = 0;
	while (scheme < 32 && (isalnum((uint8_t)at[scheme]) || at[scheme] == '-'))
		scheme++;
	bool data = length_if_starts(at, "data:") && isalpha((uint8_t)at[strlen("data:")]);
	if (!data && !(scheme && length_if_starts(at + scheme, "://")))
		return 0;
	size_t length = strcspn(at, at == text ? "\n" : " \t\n");
	while (strchr(CLOSERS, at[length - 1]))
		length--;
	return length;
}

// py-spy names a process `process 123:"COMMAND LINE"`.
static size_t match_command(const struct scrubber *scrubber, const char *text, const char *at)
{
	if (*at == '"' && at > text && at[-1] == ':' && length_if_starts(text, "process "))
		return strlen(at);
	return length_if_starts(at, scrubber->command);
}

static size_t match_name(const struct scrubber *scrubber, const char *text, const char *at)
{
	size_t longest = 0;
	if (at > text && is_word_byte(at[-1]))
		return 0;
	for (size_t i = 1; i < scrubber->names.texts.count; i++) {
		size_t length = length_if_starts(at, scrubber->names.texts.items[i]);
		if (!is_word_byte(at[length]))
			longest = TK_MAX(longest, length);
	}
	return longest;
}

static const char *scrub(void *context, const char *text, bool symbol)
{
	struct scrubber *scrubber = context;
	struct tk_buffer *out = &scrubber->out;
	out->size = 0;
	size_t length;
	for (const char *at = text; *at; at += length) {
		if ((length = match_command(scrubber, text, at))) {
			tk_buffer_text(out, "<command>");
		} else if ((length = match_url(text, at))) {
			tk_buffer_printf(out, "<URL %u>",
					 tk_strings_intern(&scrubber->urls, at, length).i);
		} else if ((length = match_home_path(scrubber, text, at))) {
			tk_buffer_text(out, "~");
		} else if (!symbol && (length = match_name(scrubber, text, at))) {
			tk_buffer_text(out, "<name>");
		} else {
			tk_buffer_byte(out, (uint8_t)*at);
			length = 1;
		}
	}
	return tk_buffer_string(out);
}

static void learn_name(struct scrubber *scrubber, const char *name, size_t length)
{
	enum {
		MOST_NAMES = 256
	};
	// "root" tells nothing, and "(root)" is a frame. Neither does a single letter.
	if (length > 1 && !(length == 4 && length_if_starts(name, "root")) &&
	    scrubber->names.texts.count < MOST_NAMES)
		tk_strings_intern(&scrubber->names, name, length);
}

static void learn_names(struct scrubber *scrubber, const struct tk_profile *profile)
{
	const char *host = tk_string(profile, profile->host),
		   *user = tk_string(profile, profile->user);
	learn_name(scrubber, user, strlen(user));
	learn_name(scrubber, host, strlen(host));
	if (isalpha((uint8_t)*host))
		learn_name(scrubber, host, strcspn(host, "."));
	for (size_t i = 0; i < profile->strings.texts.count; i++) {
		const char *text = profile->strings.texts.items[i];
		// In a URL, what follows "/home/" is a page.
		bool web = strstr(text, "://") && !strstr(text, "file://");
		for (const char *at = text; !web && (at = strpbrk(at, "/\\")); at++) {
			const char *name = at + match_homes(at);
			if (name > at)
				learn_name(scrubber, name, strcspn(name, "/\\" CLOSERS));
		}
	}
}

static void clear_marker_texts(struct tk_thread *thread)
{
	__typeof__(thread->fields) kept = {0};
	for (size_t row = 0; row < thread->markers.count; row++) {
		struct tk_marker *marker = &thread->markers.items[row];
		size_t first = kept.count;
		for (size_t i = 0; i < marker->field_count; i++)
			if (thread->fields.items[marker->first_field + i].type > TK_FIELD_PATH)
				TK_PUSH(kept, thread->fields.items[marker->first_field + i]);
		marker->text.i = 0;
		marker->first_field = (uint32_t)first;
		marker->field_count = (uint16_t)(kept.count - first);
	}
	free(thread->fields.items);
	thread->fields = kept;
}

static bool is_private(const struct tk_profile *profile, const struct tk_wait_object *object)
{
	return object->kind == TK_WAIT_FILE || object->kind == TK_WAIT_PIPE ||
	       object->kind == TK_WAIT_SOCKET ||
	       (object->kind == TK_WAIT_CHILD && object->address) ||
	       (object->kind == TK_WAIT_OTHER && strpbrk(tk_string(profile, object->name), "/:"));
}

// The paths, addresses and arguments in the names of what threads waited on go, as a marker's do.
// So do the roots that --by wait has made of them. The objects stay apart by number.
static void number_wait_objects(struct tk_profile *profile)
{
	TK_AUTO(map) struct tk_map new_names = {0};
	for (size_t i = 0; i < profile->wait_objects.count; i++) {
		struct tk_wait_object *object = &profile->wait_objects.items[i];
		if (!is_private(profile, object))
			continue;
		TK_AUTO(free)
		char *name = tk_format("<%s %zu>", tk_wait_kind_names[object->kind], i + 1);
		object->name = tk_intern(profile, name);
		*tk_map_slot(&new_names, object->label.i) = object->name.i;
	}
	for (size_t i = 0; new_names.entries.count && i < profile->funcs.rows.count; i++) {
		struct tk_func *func = &profile->funcs.rows.items[i];
		if (func->flags & TK_FUNC_SYNTHETIC &&
		    tk_map_get(&new_names, func->name.i) != TK_NONE)
			func->name.i = tk_map_get(&new_names, func->name.i);
	}
}

static void copy_description(const struct tk_profile *from, struct tk_profile *to)
{
	to->format = tk_intern(to, tk_string(from, from->format));
	to->start_unix_ns = from->start_unix_ns;
	to->duration_ns = from->duration_ns;
	to->interval_ns = from->interval_ns;
	to->own_categories = from->own_categories;
	to->timeless = from->timeless;
	to->incomplete = from->incomplete;
	to->quality = from->quality;
	to->default_value = from->default_value;
	for (size_t i = 0; i < from->values.count; i++) {
		const struct tk_value *value = &from->values.items[i];
		tk_profile_add_value(to, tk_string(from, value->name), tk_string(from, value->unit),
				     value->ns_per_unit);
	}
	// They quote command lines and pieces of files.
	if (from->warnings.count)
		tk_profile_warn(to, "--strip-private removed the profile's warnings: %zu",
				from->warnings.count);
}

struct tokay_error *tk_strip_private(struct tk_profile *profile, const char *home,
				     struct tk_profile **out)
{
	// A command of one word is the program's name, which its frames give away anyway.
	const char *command = tk_string(profile, profile->command);
	TK_AUTO(scrubber)
	struct scrubber scrubber = {
		.home = home && *home == '/' && home[1] ? home : "",
		.command = strchr(command, ' ') ? command : "",
	};
	learn_names(&scrubber, profile);
	for (size_t i = 0; i < profile->processes.count; i++)
		profile->processes.items[i].command.i = profile->processes.items[i].title.i = 0;
	for (size_t i = 0; i < profile->threads.count; i++)
		clear_marker_texts(&profile->threads.items[i]);
	number_wait_objects(profile);

	TK_AUTO(profile) struct tk_profile *copy = tk_profile_create();
	TK_AUTO(copier)
	struct tk_copier copier = {.from = profile,
				   .to = copy,
				   .keep_funcs_apart = true,
				   .rewrite = scrub,
				   .context = &scrubber};
	uint32_t same_values[TK_MAX_VALUES];
	for (uint32_t value = 0; value < TK_MAX_VALUES; value++)
		same_values[value] = value;
	copy_description(profile, copy);
	tk_copy_threads(&copier, same_values);
	TK_TRY(tk_profile_finish(copy));
	tk_profile_label_waits(copy);
	*out = TK_TAKE(copy);
	return NULL;
}
