// Reads dates, and lengths of time in seconds.
#include "cli/fleet/moment.h"

#include <time.h>

#include "base/units.h"
#include "fleet/client.h"

enum {
	LONGEST_S = 1 << 30,
};

struct tokay_error *tk_parse_seconds(const char *text, uint32_t *out_s)
{
	int64_t ns;
	TK_TRY(tk_parse_time(text, &ns));
	if (ns < TK_NS_PER_S || ns % TK_NS_PER_S || ns / TK_NS_PER_S > LONGEST_S)
		return tk_error_usage("'%s' must be whole seconds, from 1s to 30 years", text);
	*out_s = (uint32_t)(ns / TK_NS_PER_S);
	return NULL;
}

// -1 if the text is no date.
static int64_t read_date(const char *text)
{
	struct tm date = {.tm_isdst = -1};
	const char *rest = strptime(text, "%Y-%m-%d", &date);
	if (rest && (*rest == ' ' || *rest == 'T'))
		rest = strptime(rest + 1, "%H:%M", &date);
	if (rest && *rest == ':')
		rest = strptime(rest + 1, "%S", &date);
	if (rest && *rest == '.')
		rest += 1 + strspn(rest + 1, "0123456789");
	bool has_zone = rest && *rest;
	if (has_zone)
		rest = !strcmp(rest, " UTC") ? "" : strptime(rest, "%z", &date);
	if (!rest || *rest)
		return -1;
	long offset_s = date.tm_gmtoff;
	int day = date.tm_mday;
	int64_t moment = has_zone ? timegm(&date) - offset_s : mktime(&date);
	return date.tm_mday == day ? moment : -1;
}

struct tokay_error *tk_parse_moment(const char *text, uint32_t *out_s)
{
	int64_t moment = read_date(text), ago_ns;
	if (*text == '@')
		TK_TRY(tk_parse_integer(text + 1, 1, UINT32_MAX, &moment));
	// Bare, it would be ms; but a year, or seconds since 1970, is what was meant.
	if (moment < 0 && text[strspn(text, "0123456789.")]) {
		TK_AUTO(error) struct tokay_error *error = tk_parse_time(text, &ago_ns);
		moment = error ? -1 : time(NULL) - ago_ns / TK_NS_PER_S;
	}
	if (moment < 0 || moment > UINT32_MAX)
		return tk_error_usage("'%s' is not a moment: give 2026-03-01, '2026-03-01 14:30', "
				      "2026-03-01T14:30:00Z, @SECONDS since 1970, or 2h for that "
				      "long ago",
				      text);
	*out_s = (uint32_t)TK_MAX(moment, INT64_C(1));
	return NULL;
}
