// Decodes the values in a JFR chunk, as its own types describe them.
#include "base/modified_utf8.h"
#include "base/text.h"
#include "formats/jfr/chunk.h"

enum {
	NULL_STRING,
	EMPTY_STRING,
	POOLED_STRING,
	UTF8_STRING,
	UTF16_STRING,
	LATIN1_STRING
};

enum {
	// A real file nests structs three deep, and a name is two or three references away.
	MAX_LEVELS = 16,
};

uint64_t tk_jfr_big_endian(struct tk_cursor *in, int bytes)
{
	uint64_t value = 0;
	while (bytes--)
		value = value << 8 | tk_cursor_u8(in);
	return value;
}

// LEB128, except that a ninth byte is the last, and gives all its bits.
uint64_t tk_jfr_varint(struct tk_cursor *in)
{
	uint64_t value = 0;
	for (int shift = 0; shift < 56; shift += 7) {
		uint8_t byte = tk_cursor_u8(in);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	return value | (uint64_t)tk_cursor_u8(in) << 56;
}

bool tk_jfr_next_event(struct tk_cursor *events, uint64_t *id, struct tk_cursor *body)
{
	struct tk_cursor rest = *events, size = rest;
	*body = tk_cursor_take(&rest, tk_jfr_varint(&size));
	tk_jfr_varint(body);
	*id = tk_jfr_varint(body);
	if (!body->failed)
		*events = rest;
	return !body->failed;
}

static struct tk_jfr_value look_up(const struct tk_jfr_chunk *chunk, uint32_t type, uint64_t key)
{
	uint32_t offset =
		type == TK_NONE ? TK_NONE : tk_map_get(&chunk->types.items[type].pool, key);
	if (offset == TK_NONE)
		return (struct tk_jfr_value){0};
	struct tk_jfr_value value = {chunk, &chunk->types.items[type], chunk->bytes};
	tk_cursor_bytes(&value.at, offset);
	return value;
}

static void put_java_utf8(struct tk_buffer *out, const uint8_t *at, const uint8_t *end)
{
	size_t start = out->size;
	tk_buffer_put(out, at, (size_t)(end - at));
	if (out->size > start)
		out->size = start + tk_from_modified_utf8(out->data + start, out->size - start);
}

static void read_characters(struct tk_cursor *in, uint8_t encoding, struct tk_buffer *out)
{
	uint32_t high = 0;
	for (uint64_t left = tk_jfr_varint(in); left && !in->failed; left--) {
		uint32_t unit =
			encoding == UTF16_STRING ? (uint16_t)tk_jfr_varint(in) : tk_cursor_u8(in);
		bool is_high = unit >> 10 == 0x36;
		if (high && unit >> 10 == 0x37)
			unit = 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff));
		high = is_high ? unit : 0;
		if (out && !is_high)
			tk_put_utf8(out, unit);
	}
}

// NOLINTNEXTLINE(misc-no-recursion): a pooled string is read without the pools.
void tk_jfr_read_string(const struct tk_jfr_chunk *chunk, struct tk_cursor *in,
			struct tk_buffer *out)
{
	uint8_t encoding = tk_cursor_u8(in);
	if (encoding == POOLED_STRING) {
		uint64_t key = tk_jfr_varint(in);
		struct tk_jfr_value pooled =
			chunk ? look_up(chunk, chunk->string_type, key) : (struct tk_jfr_value){0};
		if (pooled.type && out)
			tk_jfr_read_string(NULL, &pooled.at, out);
	} else if (encoding == UTF8_STRING) {
		struct tk_cursor text = tk_cursor_take(in, tk_jfr_varint(in));
		if (out)
			put_java_utf8(out, text.at, text.end);
	} else if (encoding == UTF16_STRING || encoding == LATIN1_STRING) {
		read_characters(in, encoding, out);
	} else if (encoding > LATIN1_STRING) {
		in->failed = true;
	}
}

static void skip_field(const struct tk_jfr_chunk *chunk, const struct tk_jfr_field *field,
		       struct tk_cursor *in, int level);

// Every value takes at least a byte, so no count makes this run longer than the chunk.
// NOLINTNEXTLINE(misc-no-recursion): `level` bounds it.
static void skip_value(const struct tk_jfr_chunk *chunk, uint32_t row, struct tk_cursor *in,
		       int level)
{
	static const uint8_t sizes[TK_JFR_STRING + 1] = {
		[TK_JFR_BOOLEAN] = 1, [TK_JFR_BYTE] = 1, [TK_JFR_FLOAT] = 4, [TK_JFR_DOUBLE] = 8};
	const struct tk_jfr_type *type = row == TK_NONE ? NULL : &chunk->types.items[row];
	if (!type || level > MAX_LEVELS || (type->kind == TK_JFR_STRUCT && !type->fields.count))
		in->failed = true;
	else if (sizes[type->kind])
		tk_cursor_bytes(in, sizes[type->kind]);
	else if (type->kind == TK_JFR_STRING)
		tk_jfr_read_string(NULL, in, NULL);
	else if (type->kind != TK_JFR_STRUCT)
		tk_jfr_varint(in);
	else
		for (size_t i = 0; i < type->fields.count && !in->failed; i++)
			skip_field(chunk, &type->fields.items[i], in, level + 1);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void skip_field(const struct tk_jfr_chunk *chunk, const struct tk_jfr_field *field,
		       struct tk_cursor *in, int level)
{
	for (uint64_t left = field->is_array ? tk_jfr_varint(in) : 1; left && !in->failed; left--) {
		if (field->pooled)
			tk_jfr_varint(in);
		else
			skip_value(chunk, field->type, in, level);
	}
}

struct tokay_error *tk_jfr_read_pools(struct tk_jfr_chunk *chunk, struct tk_cursor in)
{
	// Its time, its duration, the offset of the previous pool event, and why it was written.
	for (int i = 0; i < 3; i++)
		tk_jfr_varint(&in);
	tk_cursor_u8(&in);
	for (uint64_t pools = tk_jfr_varint(&in); pools && !in.failed; pools--) {
		uint32_t type = tk_map_get(&chunk->type_by_id, tk_jfr_varint(&in));
		for (uint64_t left = tk_jfr_varint(&in); left && !in.failed; left--) {
			uint64_t key = tk_jfr_varint(&in);
			uint32_t offset = (uint32_t)tk_cursor_offset(&in);
			skip_value(chunk, type, &in, 0);
			if (!in.failed)
				*tk_map_slot(&chunk->types.items[type].pool, key) = offset;
		}
	}
	return in.failed ? tk_error_at(&in, "a pool of constants is damaged") : NULL;
}

struct tk_jfr_value tk_jfr_take(const struct tk_jfr_chunk *chunk, const struct tk_jfr_field *field,
				struct tk_cursor *in)
{
	struct tk_cursor start = *in;
	skip_field(chunk, field, in, 0);
	if (in->failed || field->is_array)
		return (struct tk_jfr_value){0};
	if (field->pooled)
		return look_up(chunk, field->type, tk_jfr_varint(&start));
	return (struct tk_jfr_value){chunk, &chunk->types.items[field->type], start};
}

const struct tk_jfr_field *tk_jfr_find(struct tk_jfr_value value, const char *name,
				       struct tk_cursor *in)
{
	*in = value.at;
	for (size_t i = 0; value.type && i < value.type->fields.count && !in->failed; i++) {
		const struct tk_jfr_field *field = &value.type->fields.items[i];
		if (!strcmp(field->name, name))
			return field;
		skip_field(value.chunk, field, in, 0);
	}
	return NULL;
}

struct tk_jfr_value tk_jfr_get(struct tk_jfr_value value, const char *name)
{
	struct tk_cursor in;
	const struct tk_jfr_field *field = tk_jfr_find(value, name, &in);
	return field ? tk_jfr_take(value.chunk, field, &in) : (struct tk_jfr_value){0};
}

int64_t tk_jfr_integer(struct tk_jfr_value value)
{
	switch (value.type ? value.type->kind : TK_JFR_STRUCT) {
	case TK_JFR_BOOLEAN:
	case TK_JFR_BYTE:
		return (int8_t)tk_cursor_u8(&value.at);
	case TK_JFR_SHORT:
		return (int16_t)tk_jfr_varint(&value.at);
	case TK_JFR_INT:
		return (int32_t)tk_jfr_varint(&value.at);
	case TK_JFR_LONG:
		return (int64_t)tk_jfr_varint(&value.at);
	default:
		return 0;
	}
}

int64_t tk_jfr_duration_ns(struct tk_jfr_value event, const char *name)
{
	struct tk_cursor in;
	const struct tk_jfr_field *field = tk_jfr_find(event, name, &in);
	int64_t amount = field ? tk_jfr_integer(tk_jfr_take(event.chunk, field, &in)) : 0;
	if (amount <= 0)
		return 0;
	return tk_import_ns((double)amount,
			    field->ns_per_unit ? field->ns_per_unit : event.chunk->ns_per_tick);
}

double tk_jfr_real(struct tk_jfr_value value)
{
	union {
		uint32_t bits32;
		uint64_t bits64;
		float single;
		double twice;
	} real;
	if (value.type && value.type->kind == TK_JFR_FLOAT) {
		real.bits32 = (uint32_t)tk_jfr_big_endian(&value.at, 4);
		return real.single;
	}
	real.bits64 = tk_jfr_big_endian(&value.at, 8);
	return value.type && value.type->kind == TK_JFR_DOUBLE ? real.twice : NAN;
}

void tk_jfr_put_text(struct tk_buffer *out, struct tk_jfr_value value)
{
	for (int level = 0; value.type && level < MAX_LEVELS; level++) {
		if (value.type->kind == TK_JFR_STRING) {
			tk_jfr_read_string(value.chunk, &value.at, out);
			return;
		}
		const char *name =
			strcmp(value.type->name, "java.lang.Thread") ? "name" : "javaName";
		value = tk_jfr_get(value, value.type->fields.count == 1
						  ? value.type->fields.items[0].name
						  : name);
	}
}
