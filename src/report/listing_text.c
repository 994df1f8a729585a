// A listing as text.
#include <inttypes.h>

#include "base/text.h"
#include "report/amount.h"
#include "report/figures.h"
#include "report/listing.h"

#define BOLD "\x1b[1m"
#define DIM "\x1b[2m"
#define WARM "\x1b[33m"
#define HOT "\x1b[1;31m"
#define PLAIN "\x1b[0m"

enum {
	TAB_COLUMNS = 4,
	PERCENT_COLUMNS = sizeof "100.0% " - 1,
	MAX_LINE_BYTES = 400, // A minified script is one line.
	INSTRUCTION_COLUMNS = 44,
};

struct printer {
	struct tk_buffer *out;
	const struct tk_listing *listing;
	struct tk_style style;
	int amount_columns;
	int position_columns;
};

static void paint(const struct printer *printer, const char *code)
{
	tk_buffer_text(printer->out, printer->style.color ? code : "");
}

static double percent_of(double part, double whole)
{
	return whole ? 100 * part / whole : 0;
}

static struct tk_figure figure_of(const struct printer *printer, double amount)
{
	const struct tk_result *result = printer->listing->result;
	return tk_amount_figure(result->profile, result->selection->value, amount);
}

static void put_amount(const struct printer *printer, double amount)
{
	if (amount)
		tk_buffer_printf(printer->out, "%5.1f%% %*s  ",
				 percent_of(amount, printer->listing->result->percent_base),
				 printer->amount_columns, figure_of(printer, amount).text);
	else
		tk_buffer_printf(printer->out, "%*s  ", PERCENT_COLUMNS + printer->amount_columns,
				 "");
}

static void put_source(struct tk_buffer *out, const char *text)
{
	TK_AUTO(buffer) struct tk_buffer spaced = {0};
	for (; *text && spaced.size < MAX_LINE_BYTES; text++) {
		if (*text == '\t')
			tk_buffer_printf(&spaced, "%*s",
					 (int)(TAB_COLUMNS - spaced.size % TAB_COLUMNS), "");
		else
			tk_buffer_byte(&spaced, (uint8_t)*text);
	}
	tk_put_terminal_text(out, tk_buffer_string(&spaced));
	tk_buffer_text(out, *text ? "…" : "");
}

static bool same_text(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

static void put_margin(const struct printer *printer)
{
	tk_buffer_printf(printer->out, "%*s", 2 * (PERCENT_COLUMNS + printer->amount_columns + 2),
			 "");
}

// Marks a gap, and names the file or the function that the rows now come from.
static void put_break(const struct printer *printer, const struct tk_listing_row *row,
		      const struct tk_listing_row *before, const struct tk_function *function)
{
	bool assembly = printer->listing->assembly;
	const char *place = assembly ? row->within : row->file;
	const char *was = before ? (assembly ? before->within : before->file)
				 : (assembly ? function->name : function->file);
	bool moved = place && !same_text(place, was);
	if (!row->after_gap || (!before && !moved))
		return;
	put_margin(printer);
	paint(printer, DIM);
	tk_buffer_printf(printer->out, "%*s%s", printer->position_columns, "...",
			 moved ? "  in " : "");
	tk_put_terminal_text(printer->out, moved ? place : "");
	paint(printer, PLAIN);
	tk_buffer_byte(printer->out, '\n');
}

static void put_instruction(const struct printer *printer, const struct tk_listing_row *row,
			    const struct tk_listing_row *before)
{
	struct tk_buffer *out = printer->out;
	const char *text = row->text ? row->text : "";
	tk_buffer_printf(out, "%*" PRIx64 "  ", printer->position_columns, row->address);
	tk_put_terminal_text(out, text);
	if (!row->file ||
	    (!row->after_gap && before->line == row->line && same_text(before->file, row->file)))
		return;
	paint(printer, PLAIN DIM);
	size_t length = strlen(text);
	tk_buffer_printf(out, "%*s; ",
			 length < INSTRUCTION_COLUMNS ? INSTRUCTION_COLUMNS - (int)length : 1, "");
	tk_put_terminal_text(out, tk_base_name(row->file));
	tk_buffer_printf(out, ":%u", row->line);
}

static void put_row(const struct printer *printer, const struct tk_listing_section *section,
		    const struct tk_listing_row *row, const struct tk_listing_row *before)
{
	struct tk_buffer *out = printer->out;
	double share = percent_of(row->cost.total, section->cost.total);
	paint(printer, share >= 10 ? HOT : share >= 1 ? WARM : "");
	put_amount(printer, row->cost.total);
	put_amount(printer, row->cost.self);
	if (row->address != TK_NO_ADDRESS) {
		put_instruction(printer, row, before);
	} else if (row->line) {
		tk_buffer_printf(out, "%*u%s", printer->position_columns, row->line,
				 row->text && *row->text ? "  " : "");
		put_source(out, row->text ? row->text : "");
	} else {
		const char *cause = printer->listing->assembly ? "no address"
				    : before                   ? "no source line"
				    : tk_listing_is_managed(printer->listing, section)
					    ? "no source lines: its runtime gave none"
					    : "no source lines: build with -g, or try --asm";
		tk_buffer_printf(out, "%*s  (%s)", printer->position_columns, "?", cause);
	}
	paint(printer, PLAIN);
	tk_buffer_byte(out, '\n');
}

static void put_title(const struct printer *printer, const struct tk_function *function,
		      struct tk_tally cost)
{
	struct tk_buffer *out = printer->out;
	const struct tk_result *result = printer->listing->result;
	paint(printer, BOLD);
	tk_put_terminal_text(out, function->name);
	paint(printer, PLAIN DIM);
	const char *details[] = {function->library_name, function->file};
	for (size_t i = 0; i < TK_COUNT(details); i++) {
		tk_buffer_text(out, *details[i] ? "  " : "");
		tk_put_terminal_text(out, details[i]);
	}
	if (*function->file && function->line)
		tk_buffer_printf(out, ":%u", function->line);
	paint(printer, PLAIN);
	TK_AUTO(free)
	char *whole =
		tk_describe_amount(result->profile, result->selection->value, result->percent_base);
	tk_buffer_printf(out, "\nTotal %.1f%%, self %.1f%%, of ",
			 percent_of(cost.total, result->percent_base),
			 percent_of(cost.self, result->percent_base));
	tk_put_terminal_text(out, whole);
	tk_buffer_text(out, "\n\n");
}

static int digits_in(uint64_t number, unsigned base)
{
	int digits = 1;
	while (number /= base)
		digits++;
	return digits;
}

static void put_section(struct printer *printer, const struct tk_listing_section *section)
{
	bool assembly = printer->listing->assembly;
	const char *heading = assembly ? "Address" : "Line";
	printer->amount_columns = 4;
	printer->position_columns = (int)strlen(heading);
	for (size_t i = 0; i < section->rows.count; i++) {
		const struct tk_listing_row *row = &section->rows.items[i];
		int digits = row->address == TK_NO_ADDRESS ? digits_in(row->line, 10)
							   : digits_in(row->address, 16);
		printer->position_columns = TK_MAX(printer->position_columns, digits);
		size_t longest = TK_MAX(strlen(figure_of(printer, row->cost.total).text),
					strlen(figure_of(printer, row->cost.self).text));
		printer->amount_columns = TK_MAX(printer->amount_columns, (int)longest);
	}

	struct tk_function function =
		tk_function(printer->listing->result->profile, section->function);
	put_title(printer, &function, section->cost);
	int columns = PERCENT_COLUMNS + printer->amount_columns;
	paint(printer, BOLD);
	tk_buffer_printf(printer->out, "%*s  %*s  %*s", columns, "Total", columns, "Self",
			 printer->position_columns, heading);
	paint(printer, PLAIN);
	tk_buffer_byte(printer->out, '\n');
	for (size_t i = 0; i < section->rows.count; i++) {
		const struct tk_listing_row *row = &section->rows.items[i],
					    *before = i ? row - 1 : NULL;
		put_break(printer, row, before, &function);
		put_row(printer, section, row, before);
	}
}

void tk_report_listing(struct tk_buffer *out, const struct tk_listing *listing,
		       struct tk_style style)
{
	struct printer printer = {.out = out, .listing = listing, .style = style};
	if (!listing->sections.count)
		tk_buffer_text(out, "None of the selected samples is in that function.\n");
	for (size_t i = 0; i < listing->sections.count; i++) {
		tk_buffer_text(out, i ? "\n" : "");
		put_section(&printer, &listing->sections.items[i]);
	}
}
