// Reads the header, the table and the arrays of a JSLB file.
#include "formats/jslb/container.h"

enum {
	VERSION = 1,
	ENTRY_BYTES = 12,
};

enum slab_type {
	INT8,
	UINT8,
	INT16,
	UINT16,
	INT32,
	UINT32,
	FLOAT32,
	FLOAT64,
	INT64,
	UINT64,
	JSON,
};

static const uint8_t item_bytes[] = {
	[INT8] = 1,    [UINT8] = 1,   [INT16] = 2, [UINT16] = 2, [INT32] = 4, [UINT32] = 4,
	[FLOAT32] = 4, [FLOAT64] = 8, [INT64] = 8, [UINT64] = 8, [JSON] = 0,
};

static struct tokay_error *check_table(const struct tk_jslb *jslb)
{
	struct tk_cursor table = jslb->table;
	for (uint32_t index = 0; index < jslb->slab_count; index++) {
		struct tk_cursor entry = table;
		uint32_t type = tk_cursor_u32(&table), offset = tk_cursor_u32(&table),
			 size = tk_cursor_u32(&table);
		if (type > JSON)
			return tk_error_at(
				&entry, "JSLB slab %u has the type %u, which tokay does not read",
				index, type);
		if (index == jslb->root && type != JSON)
			return tk_error_at(&entry, "the root of the JSLB file is not JSON");
		if (type != JSON && size % item_bytes[type])
			return tk_error_at(&entry, "JSLB slab %u ends in the middle of a number",
					   index);
		if (size && offset < (size_t)(jslb->table.end - jslb->file.at))
			return tk_error_at(&entry, "JSLB slab %u overlaps the table of slabs",
					   index);
	}
	return NULL;
}

struct tokay_error *tk_jslb_cut_error(const struct tk_jslb *jslb)
{
	return tk_error("the JSLB file is cut short at byte %zu", tk_cursor_left(&jslb->file));
}

struct tokay_error *tk_jslb_open(struct tk_cursor file, struct tk_jslb *out)
{
	*out = (struct tk_jslb){.file = file};
	tk_cursor_bytes(&file, strlen(TK_JSLB_MAGIC));
	uint32_t container_version = tk_cursor_u16(&file), version = tk_cursor_u32(&file);
	if (!file.failed && (container_version != VERSION || version != VERSION))
		return tk_error("is a JSLB file of version %u, and tokay reads version %d",
				version == VERSION ? container_version : version, VERSION);
	out->slab_count = tk_cursor_u32(&file);
	struct tk_cursor at_root = file;
	out->root = tk_cursor_u32(&file);
	out->table = tk_cursor_take(&file, (uint64_t)out->slab_count * ENTRY_BYTES);
	if (file.failed)
		return tk_jslb_cut_error(out);
	if (out->root >= out->slab_count)
		return tk_error_at(&at_root, "the root of the JSLB file is not one of its slabs");
	return check_table(out);
}

struct tk_jslb_slab tk_jslb_slab(const struct tk_jslb *jslb, uint32_t index)
{
	struct tk_cursor entry = jslb->table, rest = jslb->file;
	tk_cursor_bytes(&entry, (uint64_t)index * ENTRY_BYTES);
	uint32_t type = tk_cursor_u32(&entry);
	size_t offset = tk_cursor_u32(&entry), size = tk_cursor_u32(&entry);
	tk_cursor_bytes(&rest, TK_MIN(offset, tk_cursor_left(&rest)));
	bool cut = size > tk_cursor_left(&rest);
	return (struct tk_jslb_slab){type, item_bytes[type],
				     tk_cursor_take(&rest, cut ? tk_cursor_left(&rest) : size),
				     cut};
}

#define CONVERT(type)                                                                      \
	for (const uint8_t *at = slab.bytes.at; at < slab.bytes.end; at += sizeof(type)) { \
		type number;                                                               \
		memcpy(&number, at, sizeof number);                                        \
		*out++ = (double)number;                                                   \
	}                                                                                  \
	break

void tk_jslb_get_numbers(struct tk_jslb_slab slab, double *out)
{
	switch (slab.type) {
	case INT8:
		CONVERT(int8_t);
	case UINT8:
		CONVERT(uint8_t);
	case INT16:
		CONVERT(int16_t);
	case UINT16:
		CONVERT(uint16_t);
	case INT32:
		CONVERT(int32_t);
	case UINT32:
		CONVERT(uint32_t);
	case FLOAT32:
		CONVERT(float);
	case FLOAT64:
		CONVERT(double);
	case INT64:
		CONVERT(int64_t);
	default:
		CONVERT(uint64_t);
	}
}
