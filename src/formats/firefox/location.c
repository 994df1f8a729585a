// Takes apart the strings that name a frame in a Gecko profile. Names may hold any of the
// separators, so each rule works from the end.
#include "formats/firefox/location.h"

#include <ctype.h>
#include <strings.h>

#include "base/buffer.h"

#define THUNK "non-virtual thunk to "

static tk_string_id intern_span(struct tk_profile *profile, const char *start, const char *end)
{
	return tk_strings_intern(&profile->strings, start, (size_t)(end - start));
}

// The last `needle` that lies wholly in the span, or NULL.
static const char *find_last(const char *start, const char *end, const char *needle)
{
	size_t length = strlen(needle);
	for (; (size_t)(end - start) >= length; end--)
		if (end[-1] == needle[length - 1] && !memcmp(end - length, needle, length))
			return end - length;
	return NULL;
}

// If the span ends with `lead` and digits, returns where `lead` is.
static const char *find_number(const char *start, const char *end, char lead, uint32_t *number)
{
	const char *digits = end;
	while (digits > start && isdigit((uint8_t)digits[-1]))
		digits--;
	if (digits == end || digits == start || digits[-1] != lead)
		return NULL;
	*number = (uint32_t)TK_MIN(strtoull(digits, NULL, 10), (unsigned long long)TK_NONE);
	return digits - 1;
}

static bool may_follow_library(const char *rest, const char *end, const char *last_colon)
{
	uint32_t offset;
	if (!strncmp(rest, " + ", 3))
		return find_number(rest, end, ' ', &offset) == rest + 2;
	return rest == end || (!strncmp(rest, " (", 2) && end[-1] == ')' && last_colon > rest);
}

static bool parse_native(struct tk_profile *profile, const char *text, const char *end,
			 struct tk_func *func)
{
	const char *last_colon = strrchr(text, ':'), *close = NULL;
	for (const char *at = end; at > text;) {
		if (*--at == ')')
			close = at;
		if (*at != ' ' || !close || strncmp(at, " (in ", 5) != 0 ||
		    !may_follow_library(close + 1, end, last_colon ? last_colon : text))
			continue;
		if ((size_t)(at - text) >= strlen(THUNK) && !strncmp(text, THUNK, strlen(THUNK)))
			text += strlen(THUNK);
		func->name = intern_span(profile, text, at);
		struct tk_library library = {.name = intern_span(profile, at + 5, close)};
		func->library = tk_libraries_intern(&profile->libraries, library);
		return true;
	}
	return false;
}

static void name_script(struct tk_profile *profile, const char *url, const char *end,
			struct tk_func *func)
{
	// "loader -> script" is how Gecko names a script that another one loaded.
	const char *arrow = find_last(url, end, " -> ");
	func->file = intern_span(profile, arrow ? arrow + 4 : url, end);
	url = tk_string(profile, func->file);
	func->library = tk_script_library(profile, url);
	func->flags = TK_FUNC_MANAGED;
	if (!func->name.i) {
		TK_AUTO(free) char *name = tk_format("(root scope) %s", url);
		func->name = tk_intern(profile, name);
	}
}

static bool parse_script(struct tk_profile *profile, const char *text, const char *end,
			 struct tk_location *location)
{
	uint32_t source = TK_NONE, last, before;
	if (end > text && end[-1] == ']' && !(end = find_number(text, end - 1, '[', &source)))
		return false;
	bool named = end > text && end[-1] == ')';
	const char *colon = find_number(text, end - named, ':', &last);
	if (!colon || colon == text)
		return false;
	const char *open = named ? find_last(text, colon - 1, " (") : NULL;
	if (named && !open)
		return false;

	const char *url = named ? open + 2 : text;
	const char *earlier = find_number(url + 1, colon, ':', &before);
	location->source = source;
	location->func.line = earlier ? before : last;
	location->func.column = earlier ? last : 0;
	location->func.name = intern_span(profile, text, named ? open : text);
	name_script(profile, url, earlier ? earlier : colon, &location->func);
	return true;
}

struct tk_location tk_location_parse(struct tk_profile *profile, const char *text)
{
	struct tk_location location = {.func.library = TK_NO_LIBRARY, .source = TK_NONE};
	const char *end = text + strlen(text);
	bool address = !strncmp(text, "0x", 2), has_parts = !address && !strchr(text, '\n');
	if (has_parts && parse_native(profile, text, end, &location.func)) {
		location.kind = TK_LOCATION_NATIVE;
	} else if (has_parts && parse_script(profile, text, end, &location)) {
		location.kind = TK_LOCATION_SCRIPT;
	} else {
		location.kind = address ? TK_LOCATION_ADDRESS : TK_LOCATION_LABEL;
		location.func.name = intern_span(profile, text, end);
		location.func.flags = address ? TK_FUNC_UNNAMED : TK_FUNC_LABEL;
	}
	return location;
}

// Writes "scheme://host[:port]", or nothing if the URL has no origin.
static void put_origin(struct tk_buffer *out, const char *url)
{
	static const struct {
		const char *scheme;
		const char *default_port;
	} schemes[] = {{"http://", ":80"}, {"https://", ":443"}, {"moz-extension://", ":"}};
	for (size_t i = 0; i < TK_COUNT(schemes); i++) {
		if (strncasecmp(url, schemes[i].scheme, strlen(schemes[i].scheme)) != 0)
			continue;
		const char *host = url + strlen(schemes[i].scheme);
		const char *end = host + strcspn(host, "/?#\\");
		const char *user_end = find_last(host, end, "@");
		host = user_end ? user_end + 1 : host;
		const char *port = find_last(host, end, schemes[i].default_port);
		if (port && port + strlen(schemes[i].default_port) == end)
			end = port;
		if (host < end)
			tk_buffer_text(out, schemes[i].scheme);
		for (; host < end; host++)
			tk_buffer_byte(out, (uint8_t)tolower((uint8_t)*host));
	}
}

tk_library_id tk_script_library(struct tk_profile *profile, const char *url)
{
	TK_AUTO(buffer) struct tk_buffer origin = {0};
	put_origin(&origin, url);
	tk_string_id name = tk_intern(profile, origin.size ? tk_buffer_string(&origin) : url);
	return tk_libraries_intern(&profile->libraries,
				   (struct tk_library){.name = name, .managed = true});
}
