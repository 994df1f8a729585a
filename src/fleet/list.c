// Lists a fleet's recordings, as text or JSON.
#include "fleet/list.h"

#include <inttypes.h>
#include <time.h>

#include "fleet/rows.h"
#include "fleet/schema.h"
#include "report/figures.h"
#include "report/grid.h"
#include "report/json.h"

enum {
	SHOWN_BUILD_ID_DIGITS = 12,
};

struct recording {
	uint64_t id;
	uint32_t start_s;
	double duration_ns;
	const char *host;
	const char *command;
	const char *build_id;
	const char *format;
	double total;
	const char *unit;
	bool incomplete;
	size_t first_tag;
	size_t end_tag;
};

struct listing {
	struct tk_profile *texts;
	TK_ARRAY(struct recording) recordings; // The latest first.
	TK_ARRAY(const char *) tags;
	uint64_t matching;
};

static void tk_auto_listing(struct listing *listing)
{
	tk_profile_destroy(listing->texts);
	free(listing->recordings.items);
	free(listing->tags.items);
}

static const char *take_text(struct listing *listing, struct tk_cursor *row)
{
	return tk_string(listing->texts, tk_row_take_text(row, listing->texts));
}

static void take_recording(void *context, struct tk_cursor *row)
{
	struct listing *listing = context;
	struct recording recording = {.id = tk_cursor_u64(row), .first_tag = listing->tags.count};
	recording.start_s = tk_cursor_u32(row);
	recording.duration_ns = (double)tk_cursor_u64(row);
	recording.host = take_text(listing, row);
	recording.command = take_text(listing, row);
	recording.build_id = take_text(listing, row);
	recording.format = take_text(listing, row);
	recording.total = tk_cursor_f64(row);
	recording.unit = take_text(listing, row);
	recording.incomplete = tk_cursor_u8(row);
	for (size_t left = tk_row_take_length(row); left; left--)
		TK_PUSH(listing->tags, take_text(listing, row));
	recording.end_tag = listing->tags.count;
	TK_PUSH(listing->recordings, recording);
}

static void put_json(const struct tk_report *report, const struct listing *listing)
{
	struct tk_json json = {.out = report->out};
	tk_json_object(&json, NULL);
	tk_json_integer(&json, "matching", (int64_t)listing->matching);
	tk_json_array(&json, "recordings");
	for (size_t i = listing->recordings.count; i--;) {
		const struct recording *recording = &listing->recordings.items[i];
		TK_AUTO(free) char *id = tk_format("%016" PRIx64, recording->id);
		tk_json_object(&json, NULL);
		tk_json_text(&json, "id", id);
		tk_json_integer(&json, "start_unix_ms", recording->start_s * INT64_C(1000));
		tk_json_ms(&json, "duration_ms", recording->duration_ns);
		tk_json_text(&json, "host", recording->host);
		tk_json_text(&json, "command", recording->command);
		tk_json_text(&json, "build_id", recording->build_id);
		tk_json_text(&json, "format", recording->format);
		tk_json_number(&json, "total", recording->total);
		tk_json_text(&json, "unit", recording->unit);
		tk_json_bool(&json, "complete", !recording->incomplete);
		tk_json_array(&json, "tags");
		for (size_t tag = recording->first_tag; tag < recording->end_tag; tag++)
			tk_json_text(&json, NULL, listing->tags.items[tag]);
		tk_json_end_array(&json);
		tk_json_end_object(&json);
	}
	tk_json_end_array(&json);
	tk_json_end_object(&json);
	tk_buffer_byte(report->out, '\n');
}

static void add_row(struct tk_grid *grid, const struct listing *listing,
		    const struct recording *recording)
{
	char start[32] = "";
	struct tm date;
	if (gmtime_r(&(time_t){recording->start_s}, &date))
		strftime(start, sizeof start, "%F %T", &date);
	tk_grid_add(grid, NULL, start);
	tk_grid_add(grid, NULL,
		    recording->duration_ns ? tk_time_figure(recording->duration_ns).text : "");
	if (!strcmp(recording->unit, "nanoseconds"))
		tk_grid_add(grid, NULL, tk_time_figure(recording->total).text);
	else
		tk_grid_printf(grid, NULL, "%s %s", tk_count_figure(recording->total).text,
			       recording->unit);
	tk_grid_add(grid, NULL, recording->host);
	tk_grid_printf(grid, TK_FAINT, "%.*s", SHOWN_BUILD_ID_DIGITS, recording->build_id);
	TK_AUTO(buffer) struct tk_buffer tags = {0};
	for (size_t tag = recording->first_tag; tag < recording->end_tag; tag++)
		tk_buffer_printf(&tags, "%s%s", tags.size ? " " : "", listing->tags.items[tag]);
	tk_grid_add(grid, TK_CYAN, tk_buffer_string(&tags));
	tk_grid_add(grid, TK_YELLOW, recording->incomplete ? "incomplete" : "");
	tk_grid_add(grid, NULL, recording->command);
}

static void put_text(const struct tk_report *report, const struct listing *listing)
{
	static const struct tk_column columns[] = {
		{"Start (UTC)", TK_COLUMN_LABEL},
		{"Duration", TK_COLUMN_FIGURE},
		{"Total", TK_COLUMN_FIGURE},
		{"Host", TK_COLUMN_NAME},
		{"Build id", TK_COLUMN_LABEL},
		{"Tags", TK_COLUMN_NAME},
		{"State", TK_COLUMN_LABEL},
		{"Command", TK_COLUMN_TEXT},
		{0},
	};
	double matching = (double)listing->matching;
	tk_put_line(report->out, report->style, TK_BOLD, "%s recording%s",
		    tk_count_figure(matching).text, tk_plural(matching));
	if (!listing->recordings.count)
		return;
	TK_AUTO(grid) struct tk_grid grid = {.columns = columns};
	for (size_t i = listing->recordings.count; i--;)
		add_row(&grid, listing, &listing->recordings.items[i]);
	tk_buffer_byte(report->out, '\n');
	tk_grid_put(report->out, &grid, report->style);
	if (listing->recordings.count < listing->matching) {
		tk_buffer_byte(report->out, '\n');
		tk_put_line(report->out, report->style, TK_FAINT,
			    "These are the latest %zu. --limit 0 shows all.",
			    listing->recordings.count);
	}
}

struct tokay_error *tk_fleet_list(struct tk_fleet *fleet, const struct tk_fleet_filter *filter,
				  const struct tk_report *report)
{
	TK_TRY(tk_fleet_open(fleet));
	TK_AUTO(listing) struct listing listing = {.texts = tk_profile_create()};
	TK_AUTO(free)
	char *rows =
		tk_fleet_matching(fleet, filter,
				  "start, duration_ns, host, command, build_id, format, total, "
				  "value_units[default_value + 1] AS unit, incomplete, tags");
	TK_TRY(tk_fleet_select(fleet, (struct tk_select){"*", NULL, take_recording, &listing},
			       "FROM %s ORDER BY start DESC, id LIMIT %u", rows, report->limit));
	listing.matching = listing.recordings.count;
	if (listing.matching == report->limit)
		TK_TRY(tk_fleet_number(fleet, &listing.matching, "count()", "FROM %s", rows));
	if (report->json)
		put_json(report, &listing);
	else
		put_text(report, &listing);
	return NULL;
}
