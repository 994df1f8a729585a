// The search for markers.
#include "analysis/timeline/marker_search.h"

#include "base/text.h"

// What a term has found in one string.
enum finding {
	KNOWN = 1,
	HAS_WHOLE = 2, // The string contains the whole term, colon and all, as with "a::b".
	HAS_VALUE = 4,
	IS_KEY = 8,
};

enum place {
	IN_NAME,
	IN_CATEGORY,
	IN_TEXT,
	IN_THREAD,
	IN_FIELD,
};

static const char *const place_keys[IN_FIELD] = {"name", "cat", "text", "thread"};

struct term {
	char *whole;
	char *key; // NULL if it has none.
	const char *value;
	enum place place;
	bool excludes;
	bool exact;        // The value was in quotes.
	uint8_t *findings; // For each string; millions of markers share a few.
};

struct tk_marker_search {
	const struct tk_profile *profile;
	TK_ARRAY(struct term) terms;
	bool any_includes;
};

// The length of a term of the form key:"value" at the start of `text`; 0 if there is none.
static size_t quoted_length(const char *text)
{
	size_t at = strcspn(text, ":,");
	if (text[at] != ':' || text[at + 1] != '"')
		return 0;
	for (at += 2; text[at] != '"'; at += text[at] == '\\' && text[at + 1] ? 2 : 1)
		if (!text[at])
			return 0;
	char next = text[at + 1 + strspn(text + at + 1, " ")];
	return !next || next == ',' ? at + 1 : 0;
}

static void unquote(char *text)
{
	const char *from = text + 1;
	for (; *from != '"'; from++)
		*text++ = *(from += *from == '\\');
	*text = '\0';
}

static struct term parse_term(const char *text, size_t length, bool quoted)
{
	struct term term = {.whole = tk_strndup(text, length), .exact = quoted};
	char *colon = strchr(term.whole, ':');
	if (!colon)
		return term;
	term.excludes = term.whole[0] == '-';
	const char *key = term.whole + term.excludes;
	term.key = tk_strndup(key, (size_t)(colon - key));
	term.value = colon + 1;
	if (quoted)
		unquote(colon + 1);
	while (term.place < IN_FIELD && strcasecmp(term.key, place_keys[term.place]) != 0)
		term.place++;
	return term;
}

struct tk_marker_search *tk_marker_search_create(const struct tk_profile *profile, const char *text)
{
	struct tk_marker_search *search = TK_NEW(struct tk_marker_search, 1);
	search->profile = profile;
	while (text && *(text += strspn(text, ", "))) {
		size_t quoted = quoted_length(text), length = quoted ? quoted : strcspn(text, ",");
		while (text[length - 1] == ' ')
			length--;
		struct term term = parse_term(text, length, quoted);
		term.findings = TK_NEW(uint8_t, profile->strings.texts.count);
		search->any_includes |= !term.excludes;
		TK_PUSH(search->terms, term);
		text += length;
	}
	return search;
}

void tk_marker_search_destroy(struct tk_marker_search *search)
{
	if (!search)
		return;
	for (size_t i = 0; i < search->terms.count; i++) {
		free(search->terms.items[i].whole);
		free(search->terms.items[i].key);
		free(search->terms.items[i].findings);
	}
	free(search->terms.items);
	free(search);
}

static unsigned look_up(const struct tk_profile *profile, struct term *term, tk_string_id id)
{
	if (term->findings[id.i])
		return term->findings[id.i];
	const char *text = tk_string(profile, id);
	unsigned found = KNOWN;
	if (!term->excludes && !term->exact && strcasestr(text, term->whole))
		found |= HAS_WHOLE;
	if (term->key &&
	    (term->exact ? !strcmp(text, term->value) : !!strcasestr(text, term->value)))
		found |= HAS_VALUE;
	if (term->key && !strcasecmp(text, term->key))
		found |= IS_KEY;
	return term->findings[id.i] = (uint8_t)found;
}

static bool field_matches(const struct tk_profile *profile, struct term *term,
			  const struct tk_field *field)
{
	bool keyed = term->key && look_up(profile, term, field->key) & IS_KEY;
	if (field->type <= TK_FIELD_PATH)
		return look_up(profile, term, field->text) & (HAS_WHOLE | (keyed ? HAS_VALUE : 0));
	if (!keyed)
		return false;
	TK_AUTO(buffer) struct tk_buffer text = {0};
	if (field->type == TK_FIELD_NUMBER)
		tk_put_number(&text, field->number);
	else
		tk_put_integer(&text, field->integer);
	const char *digits = tk_buffer_string(&text);
	return term->exact ? !strcmp(digits, term->value) : !!strstr(digits, term->value);
}

static bool matches(const struct tk_profile *profile, struct term *term,
		    const struct tk_thread *thread, const struct tk_marker *marker)
{
	const tk_string_id places[IN_FIELD] = {
		[IN_NAME] = marker->name,
		[IN_CATEGORY] = profile->categories.items[marker->category].name,
		[IN_TEXT] = marker->text,
		[IN_THREAD] = thread->name,
	};
	if (term->key && term->place != IN_FIELD &&
	    look_up(profile, term, places[term->place]) & HAS_VALUE)
		return true;
	for (enum place place = IN_NAME; place <= IN_TEXT; place++)
		if (look_up(profile, term, places[place]) & HAS_WHOLE)
			return true;
	for (uint32_t i = 0; i < marker->field_count; i++)
		if (field_matches(profile, term, &thread->fields.items[marker->first_field + i]))
			return true;
	return false;
}

bool tk_marker_search_takes(struct tk_marker_search *search, const struct tk_thread *thread,
			    const struct tk_marker *marker)
{
	bool taken = !search->any_includes;
	for (size_t i = 0; i < search->terms.count; i++) {
		struct term *term = &search->terms.items[i];
		if ((taken && !term->excludes) || !matches(search->profile, term, thread, marker))
			continue;
		if (term->excludes)
			return false;
		taken = true;
	}
	return taken;
}
