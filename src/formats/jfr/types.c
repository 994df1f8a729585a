// Reads a JFR chunk's metadata: a tree of elements with attributes, as in XML, that describes each
// class, its fields, and their annotations.
#include "formats/jfr/chunk.h"

enum {
	MAX_LEVELS = 8,
	MOST_FIELDS = 1000,
};

struct element {
	const char *tag;
	uint32_t parent;
	const char *name;
	const char *value;
	uint64_t id;
	uint64_t class_id;
	bool pooled;
	bool is_array;
	uint32_t row; // Of the type or the field that was made of it.
};

struct metadata {
	struct tk_cursor in;
	TK_ARRAY(const char *) strings;
	TK_ARRAY(struct element) elements; // Parents first.
};

static void tk_auto_metadata(struct metadata *metadata)
{
	free(metadata->strings.items);
	free(metadata->elements.items);
}

static void read_strings(struct metadata *metadata, struct tk_arena *arena)
{
	TK_AUTO(buffer) struct tk_buffer text = {0};
	for (uint64_t left = tk_jfr_varint(&metadata->in); left && !metadata->in.failed; left--) {
		text.size = 0;
		tk_jfr_read_string(NULL, &metadata->in, &text);
		TK_PUSH(metadata->strings, tk_arena_strndup(arena, text.data, text.size));
	}
}

static const char *next_string(struct metadata *metadata)
{
	uint64_t index = tk_jfr_varint(&metadata->in);
	metadata->in.failed |= index >= metadata->strings.count;
	return metadata->in.failed ? "" : metadata->strings.items[index];
}

static void set_attribute(struct element *element, const char *key, const char *value)
{
	if (!strcmp(key, "name"))
		element->name = value;
	else if (!strcmp(key, "value"))
		element->value = value;
	else if (!strcmp(key, "id"))
		element->id = strtoull(value, NULL, 10);
	else if (!strcmp(key, "class"))
		element->class_id = strtoull(value, NULL, 10);
	else if (!strcmp(key, "constantPool"))
		element->pooled = !strcmp(value, "true");
	else if (!strcmp(key, "dimension"))
		element->is_array = strcmp(value, "0") != 0;
}

// NOLINTNEXTLINE(misc-no-recursion): `level` bounds it.
static void read_element(struct metadata *metadata, uint32_t parent, int level)
{
	struct tk_cursor *in = &metadata->in;
	struct element element = {next_string(metadata), parent, "", "", .row = TK_NONE};
	for (uint64_t left = tk_jfr_varint(in); left && !in->failed; left--) {
		const char *key = next_string(metadata);
		set_attribute(&element, key, next_string(metadata));
	}
	uint32_t self = (uint32_t)metadata->elements.count;
	TK_PUSH(metadata->elements, element);
	in->failed |= level > MAX_LEVELS;
	for (uint64_t left = tk_jfr_varint(in); left && !in->failed; left--)
		read_element(metadata, self, level + 1);
}

static void add_type(struct tk_jfr_chunk *chunk, struct element *element)
{
	static const struct {
		const char *name;
		enum tk_jfr_kind kind;
	} primitives[] = {
		{"boolean", TK_JFR_BOOLEAN},
		{"byte", TK_JFR_BYTE},
		{"short", TK_JFR_SHORT},
		{"char", TK_JFR_INT},
		{"int", TK_JFR_INT},
		{"long", TK_JFR_LONG},
		{"float", TK_JFR_FLOAT},
		{"double", TK_JFR_DOUBLE},
		{"java.lang.String", TK_JFR_STRING},
	};
	struct tk_jfr_type type = {.name = element->name};
	for (size_t i = 0; i < TK_COUNT(primitives); i++)
		if (!strcmp(primitives[i].name, type.name))
			type.kind = primitives[i].kind;
	element->row = *tk_map_slot(&chunk->type_by_id, element->id) = (uint32_t)chunk->types.count;
	if (type.kind == TK_JFR_STRING)
		chunk->string_type = element->row;
	TK_PUSH(chunk->types, type);
}

static void add_field(struct tk_jfr_chunk *chunk, struct element *element, struct tk_jfr_type *type)
{
	element->row = (uint32_t)type->fields.count;
	TK_PUSH(type->fields, {element->name, tk_map_get(&chunk->type_by_id, element->class_id),
			       element->pooled, element->is_array});
}

static void annotate(const struct tk_jfr_chunk *chunk, const struct element *element,
		     struct tk_jfr_field *field)
{
	uint32_t type = tk_map_get(&chunk->type_by_id, element->class_id);
	const char *name = type == TK_NONE ? "" : chunk->types.items[type].name;
	const struct {
		const char *name;
		double ns;
	} units[] = {{"TICKS", chunk->ns_per_tick},
		     {"NANOSECONDS", 1},
		     {"MICROSECONDS", 1e3},
		     {"MILLISECONDS", 1e6},
		     {"SECONDS", 1e9}};
	for (size_t i = 0; !strcmp(name, "jdk.jfr.Timespan") && i < TK_COUNT(units); i++)
		if (!strcmp(units[i].name, element->value))
			field->ns_per_unit = units[i].ns;
	field->is_bytes |= !strcmp(name, "jdk.jfr.DataAmount") && !strcmp(element->value, "BYTES");
}

// The element's parent, if that has the tag and something was made of it.
static const struct element *parent_with(const struct metadata *metadata,
					 const struct element *element, const char *tag)
{
	if (!element || element->parent == TK_NONE)
		return NULL;
	const struct element *parent = &metadata->elements.items[element->parent];
	return parent->row != TK_NONE && !strcmp(parent->tag, tag) ? parent : NULL;
}

// A field may name a class that comes later, so the classes go first.
static struct tokay_error *add_types(struct tk_jfr_chunk *chunk, struct metadata *metadata)
{
	for (size_t i = 0; i < metadata->elements.count; i++)
		if (!strcmp(metadata->elements.items[i].tag, "class"))
			add_type(chunk, &metadata->elements.items[i]);
	for (size_t i = 0; i < metadata->elements.count; i++) {
		struct element *element = &metadata->elements.items[i];
		const struct element *field = parent_with(metadata, element, "field");
		const struct element *owner =
			parent_with(metadata, field ? field : element, "class");
		if (!owner)
			continue;
		struct tk_jfr_type *type = &chunk->types.items[owner->row];
		if (field && !strcmp(element->tag, "annotation"))
			annotate(chunk, element, &type->fields.items[field->row]);
		else if (!field && !strcmp(element->tag, "field"))
			add_field(chunk, element, type);
		if (type->fields.count > MOST_FIELDS)
			return tk_error("a type has more than the limit of %d fields", MOST_FIELDS);
	}
	return NULL;
}

struct tokay_error *tk_jfr_read_types(struct tk_jfr_chunk *chunk, struct tk_cursor in)
{
	TK_AUTO(metadata) struct metadata metadata = {in};
	// Its time, its duration and its number.
	for (int i = 0; i < 3; i++)
		tk_jfr_varint(&metadata.in);
	read_strings(&metadata, &chunk->names);
	read_element(&metadata, TK_NONE, 0);
	if (metadata.in.failed)
		return tk_error_at(&metadata.in, "the description of its types is damaged");
	chunk->string_type = TK_NONE;
	return add_types(chunk, &metadata);
}

void tk_jfr_chunk_release(struct tk_jfr_chunk *chunk)
{
	for (size_t i = 0; i < chunk->types.count; i++) {
		free(chunk->types.items[i].fields.items);
		tk_map_release(&chunk->types.items[i].pool);
	}
	free(chunk->types.items);
	tk_map_release(&chunk->type_by_id);
	tk_arena_release(&chunk->names);
}
