// Reads one JSON value into a tree, and looks things up in it.
#include "formats/json/tree.h"

#include <math.h>

#include "base/alloc.h"

static void read_or_enter(struct tk_json_reader *json, struct tk_arena *arena,
			  struct tk_json_value *value)
{
	value->type = tk_json_peek(json);
	if (value->type == TK_JSON_OBJECT) {
		tk_json_read_object(json);
	} else if (value->type == TK_JSON_ARRAY) {
		tk_json_read_array(json);
	} else if (value->type == TK_JSON_STRING) {
		tk_json_read_string(json);
		value->text = tk_arena_strndup(arena, json->text, json->length);
	} else {
		value->number = tk_json_numeric(json);
	}
}

// Until a container is closed, its `next` points to the container around it.
struct tk_json_value *tk_json_tree(struct tk_json_reader *json, struct tk_arena *arena)
{
	struct tk_json_value *root = NULL, *open = NULL, **link = &root;
	size_t depth = 0;
	do {
		struct tk_json_value *value = *link = tk_arena_alloc(arena, sizeof *value);
		bool keyed = open && open->type == TK_JSON_OBJECT;
		value->key = keyed ? tk_arena_strndup(arena, json->text, json->length) : "";
		read_or_enter(json, arena, value);
		link = &value->next;
		if (value->type >= TK_JSON_ARRAY) {
			tk_json_check_nesting(json, ++depth);
			value->next = open;
			open = value;
			link = &value->children;
		}
		while (open &&
		       !(open->type == TK_JSON_OBJECT ? tk_json_key(json) : tk_json_item(json))) {
			link = &open->next;
			open = TK_TAKE(*link);
			depth--;
		}
	} while (open);
	return root;
}

const struct tk_json_value *tk_json_first(const struct tk_json_value *value)
{
	return value && value->type >= TK_JSON_ARRAY ? value->children : NULL;
}

const struct tk_json_value *tk_json_get(const struct tk_json_value *object, const char *key)
{
	TK_JSON_EACH(member, object) {
		if (member->key[0] == key[0] && !strcmp(member->key, key))
			return member;
	}
	return NULL;
}

double tk_json_as_number(const struct tk_json_value *value)
{
	bool numeric = value && (value->type == TK_JSON_NUMBER || value->type == TK_JSON_BOOL);
	return numeric ? value->number : NAN;
}

const char *tk_json_as_text(const struct tk_json_value *value)
{
	return value && value->type == TK_JSON_STRING ? value->text : "";
}
