// The search for markers.
#include "analysis/timeline/marker_search.h"

#include "base/text.h"

enum verdict {
	KNOWN = 1,
	HAS_WHOLE = 2, // The string contains the term as typed, since "a::b" is no key.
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
	uint8_t *verdicts; // For each string; millions of markers share a few.
};

struct tk_marker_search {
	const struct tk_profile *profile;
	TK_ARRAY(struct term) terms;
	bool any_includes;
};

static struct term parse_term(const char *text, size_t length)
{
	struct term term = {.whole = tk_strndup(text, length)};
	const char *colon = strchr(term.whole, ':');
	if (!colon)
		return term;
	term.excludes = term.whole[0] == '-';
	const char *key = term.whole + term.excludes;
	term.key = tk_strndup(key, (size_t)(colon - key));
	term.value = colon + 1;
	while (term.place < IN_FIELD && strcasecmp(term.key, place_keys[term.place]) != 0)
		term.place++;
	return term;
}

struct tk_marker_search *tk_marker_search_create(const struct tk_profile *profile, const char *text)
{
	struct tk_marker_search *search = TK_NEW(struct tk_marker_search, 1);
	search->profile = profile;
	while (text && *(text += strspn(text, ", "))) {
		size_t length = strcspn(text, ",");
		while (text[length - 1] == ' ')
			length--;
		struct term term = parse_term(text, length);
		term.verdicts = TK_NEW(uint8_t, profile->strings.texts.count);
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
		free(search->terms.items[i].verdicts);
	}
	free(search->terms.items);
	free(search);
}

static unsigned judge(const struct tk_profile *profile, struct term *term, tk_string_id id)
{
	if (term->verdicts[id.i])
		return term->verdicts[id.i];
	const char *text = tk_string(profile, id);
	unsigned verdict = KNOWN;
	if (!term->excludes && strcasestr(text, term->whole))
		verdict |= HAS_WHOLE;
	if (term->key && strcasestr(text, term->value))
		verdict |= HAS_VALUE;
	if (term->key && !strcasecmp(text, term->key))
		verdict |= IS_KEY;
	return term->verdicts[id.i] = (uint8_t)verdict;
}

static bool field_matches(const struct tk_profile *profile, struct term *term,
			  const struct tk_field *field)
{
	bool keyed = term->key && judge(profile, term, field->key) & IS_KEY;
	if (field->type <= TK_FIELD_PATH)
		return judge(profile, term, field->text) & (HAS_WHOLE | (keyed ? HAS_VALUE : 0));
	if (!keyed)
		return false;
	TK_AUTO(buffer) struct tk_buffer text = {0};
	if (field->type == TK_FIELD_NUMBER)
		tk_put_number(&text, field->number);
	else
		tk_put_integer(&text, field->integer);
	return strstr(tk_buffer_string(&text), term->value);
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
	    judge(profile, term, places[term->place]) & HAS_VALUE)
		return true;
	for (enum place place = IN_NAME; place <= IN_TEXT; place++)
		if (judge(profile, term, places[place]) & HAS_WHOLE)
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
