// A listing as JSON.
#include <inttypes.h>
#include <stdio.h>

#include "report/json.h"
#include "report/listing.h"

static void put_cost(struct tk_json *json, struct tk_tally cost)
{
	tk_json_number(json, "total", cost.total);
	tk_json_number(json, "self", cost.self);
}

static void put_place(struct tk_json *json, const char *file, uint32_t line)
{
	tk_json_text(json, "file", file && *file ? file : NULL);
	if (line)
		tk_json_integer(json, "line", line);
	else
		tk_json_text(json, "line", NULL);
}

static void put_row(struct tk_json *json, const struct tk_listing_row *row, bool assembly)
{
	tk_json_object(json, NULL);
	if (assembly) {
		// As text, since a JSON number may not hold 64 bits.
		char address[sizeof "0x0123456789abcdef"];
		snprintf(address, sizeof address, "0x%" PRIx64, row->address);
		tk_json_text(json, "address", row->address == TK_NO_ADDRESS ? NULL : address);
		tk_json_text(json, "function", row->within);
	}
	put_place(json, row->file, row->line);
	tk_json_text(json, "text", row->text);
	put_cost(json, row->cost);
	tk_json_end_object(json);
}

static void put_section(struct tk_json *json, const struct tk_listing *listing,
			const struct tk_listing_section *section)
{
	struct tk_function function = tk_function(listing->result->profile, section->function);
	tk_json_object(json, NULL);
	tk_json_text(json, "name", function.name);
	tk_json_text(json, "library", *function.library_name ? function.library_name : NULL);
	put_place(json, function.file, function.line);
	put_cost(json, section->cost);
	tk_json_array(json, listing->assembly ? "instructions" : "lines");
	for (size_t i = 0; i < section->rows.count; i++)
		put_row(json, &section->rows.items[i], listing->assembly);
	tk_json_end_array(json);
	tk_json_end_object(json);
}

void tk_report_listing_json(struct tk_buffer *out, const struct tk_listing *listing)
{
	const struct tk_result *result = listing->result;
	const struct tk_profile *profile = result->profile;
	struct tk_json json = {.out = out};
	tk_json_object(&json, NULL);
	tk_json_number(&json, "total", result->total);
	tk_json_text(&json, "unit",
		     tk_string(profile, profile->values.items[result->selection->value].unit));
	tk_json_ms(&json, "interval_ms", (double)profile->interval_ns);
	tk_json_array(&json, "warnings");
	for (size_t i = 0; i < listing->warnings.count; i++)
		tk_json_text(&json, NULL, listing->warnings.items[i]);
	tk_json_end_array(&json);
	tk_json_array(&json, "functions");
	for (size_t i = 0; i < listing->sections.count; i++)
		put_section(&json, listing, &listing->sections.items[i]);
	tk_json_end_array(&json);
	tk_json_end_object(&json);
	tk_buffer_byte(out, '\n');
}
