// Parses tracepoints' formats, which are the text of tracefs's events/SYSTEM/NAME/format:
//
//	name: sched_switch
//	ID: 316
//	format:
//		field:char prev_comm[16];	offset:8;	size:16;	signed:1;
#include "formats/perf_data/tracepoints.h"

#include "base/prefix.h"
#include "perf/c_string.h"

enum {
	MAX_FIELDS = 64, // Later ones are left out. The kernel's largest have about 30.
	MAX_TEXT_BYTES = 4096,
};

void tk_tracepoints_release(struct tk_tracepoints *tracepoints)
{
	for (size_t i = 0; i < tracepoints->rows.count; i++)
		free(tracepoints->rows.items[i].fields.items);
	TK_CLEAR(tracepoints->rows);
	tk_map_release(&tracepoints->by_id);
}

static uint32_t number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);
	return found ? (uint32_t)strtoul(found + strlen(label), NULL, 10) : 0;
}

// Arrays of anything but char are left out, and so are the fields that every tracepoint has.
static void read_field(struct tk_tracepoint *tracepoint, struct tk_profile *profile,
		       char *declaration)
{
	char *rest = strchr(declaration, ';');
	if (!rest || tracepoint->fields.count == MAX_FIELDS)
		return;
	*rest++ = 0;
	struct tk_tracepoint_field field = {
		.kind = number_after(rest, "signed:") ? TK_TRACEPOINT_SIGNED
						      : TK_TRACEPOINT_UNSIGNED,
		.offset = number_after(rest, "offset:"),
		.size = number_after(rest, "size:"),
	};
	bool is_array = strchr(declaration, '[');
	if (is_array && (!strstr(declaration, "char") || strstr(declaration, "unsigned char")))
		return;
	if (is_array)
		field.kind = tk_starts_with(declaration, "__data_loc") ? TK_TRACEPOINT_DATA_LOCATION
			     : tk_starts_with(declaration, "__rel_loc") ? TK_TRACEPOINT_REL_LOCATION
									: TK_TRACEPOINT_TEXT;
	if (field.kind == TK_TRACEPOINT_TEXT)
		*strchrnul(declaration, '[') = 0;
	const char *name = strrchr(declaration, ' ');
	if (!name || tk_starts_with(name, " common_") ||
	    (field.kind != TK_TRACEPOINT_TEXT && (!field.size || field.size > 8)))
		return;
	field.name = tk_intern(profile, name + 1 + strspn(name + 1, "*"));
	TK_PUSH(tracepoint->fields, field);
}

static void read_format(struct tk_tracepoints *tracepoints, struct tk_profile *profile,
			const char *system, struct tk_cursor format)
{
	if (!tk_cursor_left(&format))
		return;
	TK_AUTO(free) char *text = tk_strndup((const char *)format.at, tk_cursor_left(&format));
	struct tk_tracepoint tracepoint = {0};
	*tk_map_slot(&tracepoints->by_id, number_after(text, "\nID:")) =
		(uint32_t)tracepoints->rows.count;
	for (char *rest = text, *line, *value; (line = strsep(&rest, "\n"));) {
		if ((value = tk_after_prefix(line, "name: "))) {
			TK_AUTO(free) char *name = tk_format("%.100s:%s", system, value);
			tracepoint.name = tk_intern(profile, name);
		} else if ((value = tk_after_prefix(line, "\tfield:"))) {
			read_field(&tracepoint, profile, value);
		}
	}
	TK_PUSH(tracepoints->rows, tracepoint);
}

static void read_system(struct tk_tracepoints *tracepoints, struct tk_profile *profile,
			const char *system, struct tk_cursor *in)
{
	for (uint32_t count = tk_cursor_u32(in); count && !in->failed; count--)
		read_format(tracepoints, profile, system, tk_cursor_take(in, tk_cursor_u64(in)));
}

void tk_tracepoints_read(struct tk_tracepoints *tracepoints, struct tk_profile *profile,
			 struct tk_cursor *in)
{
	static const char magic[] = "\x17\x08\x44tracing";
	const uint8_t *start = tk_cursor_bytes(in, sizeof magic - 1);
	in->failed |= start && memcmp(start, magic, sizeof magic - 1) != 0;
	tk_take_c_string(in);   // The version.
	tk_cursor_bytes(in, 6); // The byte order, and the sizes of a long and a page.
	// These two describe ftrace's own ring buffer.
	for (int header = 0; header < 2; header++) {
		tk_take_c_string(in);
		tk_cursor_bytes(in, tk_cursor_u64(in));
	}
	read_system(tracepoints, profile, "ftrace", in);
	for (uint32_t count = tk_cursor_u32(in); count && !in->failed; count--)
		read_system(tracepoints, profile, tk_take_c_string(in), in);
}

const struct tk_tracepoint *tk_tracepoint_of(const struct tk_tracepoints *tracepoints,
					     const struct perf_event_attr *attr)
{
	uint32_t row = attr->type == PERF_TYPE_TRACEPOINT
			       ? tk_map_get(&tracepoints->by_id, attr->config)
			       : TK_NONE;
	return row == TK_NONE ? NULL : &tracepoints->rows.items[row];
}

static struct tk_cursor bytes_at(struct tk_cursor raw, uint64_t offset, uint64_t size)
{
	tk_cursor_bytes(&raw, offset);
	return tk_cursor_take(&raw, size);
}

static int64_t read_number(const struct tk_tracepoint_field *field, struct tk_cursor bytes)
{
	uint64_t value = 0, sign = 0;
	for (unsigned shift = 0; shift < 64 && tk_cursor_left(&bytes); shift += 8) {
		value |= (uint64_t)tk_cursor_u8(&bytes) << shift;
		sign = UINT64_C(0x80) << shift;
	}
	return (int64_t)(field->kind == TK_TRACEPOINT_SIGNED ? (value ^ sign) - sign : value);
}

static bool read_value(const struct tk_tracepoint_field *field, struct tk_cursor raw,
		       struct tk_profile *profile, struct tk_field *out)
{
	struct tk_cursor bytes = bytes_at(raw, field->offset, field->size);
	if (bytes.failed || !field->size)
		return false;
	if (field->kind <= TK_TRACEPOINT_SIGNED) {
		*out = (struct tk_field){field->name, TK_FIELD_INTEGER,
					 .integer = read_number(field, bytes)};
		return true;
	}
	if (field->kind != TK_TRACEPOINT_TEXT) {
		uint64_t offset = tk_cursor_u16(&bytes);
		if (field->kind == TK_TRACEPOINT_REL_LOCATION)
			offset += (uint64_t)field->offset + field->size;
		bytes = bytes_at(raw, offset, tk_cursor_u16(&bytes));
	}
	size_t size = TK_MIN(tk_cursor_left(&bytes), (size_t)MAX_TEXT_BYTES);
	*out = (struct tk_field){
		field->name, TK_FIELD_TEXT,
		.text = tk_strings_intern(&profile->strings, (const char *)bytes.at, size)};
	return !bytes.failed;
}

uint16_t tk_tracepoint_add_fields(const struct tk_tracepoint *tracepoint, struct tk_cursor raw,
				  struct tk_profile *profile, struct tk_thread *thread)
{
	size_t first = thread->fields.count;
	for (size_t i = 0; i < tracepoint->fields.count; i++) {
		struct tk_field field;
		if (read_value(&tracepoint->fields.items[i], raw, profile, &field))
			TK_PUSH(thread->fields, field);
	}
	return (uint16_t)(thread->fields.count - first);
}

int64_t tk_tracepoint_number(const struct tk_tracepoint *tracepoint, struct tk_cursor raw,
			     const struct tk_profile *profile, const char *name)
{
	for (size_t i = 0; tracepoint && i < tracepoint->fields.count; i++) {
		const struct tk_tracepoint_field *field = &tracepoint->fields.items[i];
		struct tk_cursor bytes = bytes_at(raw, field->offset, field->size);
		if (field->kind <= TK_TRACEPOINT_SIGNED && !bytes.failed &&
		    !strcmp(tk_string(profile, field->name), name))
			return read_number(field, bytes);
	}
	return -1;
}
