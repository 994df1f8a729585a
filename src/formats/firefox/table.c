// Reads a table of numbers in either of Firefox's forms.
#include "formats/firefox/table.h"

#include "formats/jslb/text.h"

struct reading {
	struct tk_table *table;
	struct tk_json_reader *json;
	const struct tk_table_layout *layout;
	void *context;
	uint32_t position[TK_TABLE_MAX_COLUMNS]; // Of each name, in `cells`.
	size_t width;                            // Of the longest row so far.
};

void tk_table_release(struct tk_table *table)
{
	for (size_t i = 0; table->storage && i < TK_TABLE_MAX_COLUMNS; i++)
		free(table->storage->cells[i].items);
	free(table->storage);
	*table = (struct tk_table){0};
}

static int find_name(const struct reading *reading)
{
	for (int i = 0; reading->layout->names[i]; i++)
		if (tk_json_is(reading->json, reading->layout->names[i]))
			return i;
	return -1;
}

static void pad(struct tk_table *table, size_t position)
{
	while (table->storage->cells[position].count < table->rows)
		TK_PUSH(table->storage->cells[position], NAN);
}

static double read_cell(struct reading *reading)
{
	if (reading->layout->read_object && tk_json_peek(reading->json) == TK_JSON_OBJECT)
		return reading->layout->read_object(reading->context, reading->json);
	return tk_json_numeric(reading->json);
}

static void read_schema(struct reading *reading)
{
	for (tk_json_read_object(reading->json); tk_json_key(reading->json);) {
		int name = find_name(reading);
		double position = tk_json_numeric(reading->json);
		if (name >= 0)
			reading->position[name] = tk_import_index(position, TK_TABLE_MAX_COLUMNS);
	}
}

static size_t read_mixed_row(struct reading *reading, double *row)
{
	size_t length = 0;
	for (tk_json_read_array(reading->json); tk_json_item(reading->json);) {
		double cell = read_cell(reading);
		if (length < TK_TABLE_MAX_COLUMNS)
			row[length++] = cell;
	}
	return length;
}

static void read_rows(struct reading *reading)
{
	struct tk_table *table = reading->table;
	table->in_rows = true;
	do {
		double row[TK_TABLE_MAX_COLUMNS];
		size_t length = reading->layout->read_object
					? read_mixed_row(reading, row)
					: tk_json_row(reading->json, row, TK_COUNT(row));
		while (TK_UNLIKELY(reading->width < length))
			pad(table, reading->width++);
		for (size_t i = 0; i < reading->width; i++)
			TK_PUSH(table->storage->cells[i], i < length ? row[i] : NAN);
		table->rows++;
	} while (tk_json_item(reading->json));
}

// The reader is at the column's first item.
static void read_column(struct reading *reading, int name)
{
	struct tk_table *table = reading->table;
	reading->position[name] = (uint32_t)name;
	table->storage->cells[name].count = 0;
	struct tk_jslb_slab slab;
	if (tk_jslb_read_reference(reading->json, &slab)) {
		size_t count = tk_cursor_left(&slab.bytes) / slab.item_bytes;
		TK_RESERVE(table->storage->cells[name], count);
		tk_jslb_get_numbers(slab, table->storage->cells[name].items);
		table->storage->cells[name].count = count;
	} else {
		do
			TK_PUSH(table->storage->cells[name], read_cell(reading));
		while (tk_json_item(reading->json));
	}
	table->rows = TK_MAX(table->rows, table->storage->cells[name].count);
}

// "data" is Gecko's rows, and also a column of the processed marker table.
static void read_array(struct reading *reading, int name, bool is_data)
{
	struct tk_json_reader *json = reading->json;
	tk_json_read_array(json);
	if (!tk_json_item(json))
		return;
	if (!reading->table->storage)
		reading->table->storage = TK_NEW(struct tk_table_storage, 1);
	bool in_rows = is_data && (name < 0 || tk_json_peek(json) == TK_JSON_ARRAY);
	if (reading->table->in_rows || (in_rows && reading->table->rows))
		tk_json_fail(json, "a table has both rows and columns");
	else if (in_rows)
		read_rows(reading);
	else
		read_column(reading, name);
}

void tk_table_read(struct tk_table *table, struct tk_json_reader *json,
		   const struct tk_table_layout *layout, void *context)
{
	struct reading reading = {table, json, layout, context};
	table->rows = 0;
	table->in_rows = false;
	for (size_t i = 0; i < TK_TABLE_MAX_COLUMNS; i++) {
		if (table->storage)
			table->storage->cells[i].count = 0;
		reading.position[i] = TK_NONE;
	}
	for (tk_json_read_object(json); tk_json_key(json);) {
		int name = find_name(&reading);
		bool is_data = tk_json_is(json, "data");
		if (name >= 0 || is_data)
			read_array(&reading, name, is_data);
		else if (tk_json_is(json, "schema"))
			read_schema(&reading);
		else if (!layout->read_other || !layout->read_other(context, json))
			tk_json_skip(json);
	}
	for (size_t name = 0; table->storage && name < TK_TABLE_MAX_COLUMNS; name++) {
		uint32_t position = reading.position[name];
		bool present = position != TK_NONE && table->storage->cells[position].count;
		if (present)
			pad(table, position);
		table->storage->columns[name] =
			present ? table->storage->cells[position].items : NULL;
	}
}
