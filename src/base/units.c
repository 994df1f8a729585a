// Reads numbers, times and sizes as people type them.
#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <strings.h>

// Returns what follows the decimal number that starts `text`, or NULL if none does. The type is
// wide enough for every nanosecond of a 64-bit clock.
static const char *read_decimal(const char *text, long double *value)
{
	char *end;
	*value = strtold(text, &end);
	size_t length = (size_t)(end - text);
	// strtold() also takes "inf", "nan" and hexadecimal.
	return length && strspn(text, "0123456789.eE+-") >= length ? end : NULL;
}

static struct tokay_error *scale(const char *text, long double value, int64_t factor, int64_t *out)
{
	if (value < 0)
		return tk_error_usage("'%s' is negative", text);
	value = roundl(value * factor);
	if (value >= 0x1p63L)
		return tk_error_usage("'%s' is too large", text);
	*out = (int64_t)value;
	return NULL;
}

struct tokay_error *tk_parse_integer(const char *text, int64_t least, int64_t most, int64_t *out)
{
	char *end;
	errno = 0;
	long long value = strtoll(text, &end, 10);
	if (end == text || *end)
		return tk_error_usage("'%s' is not a whole number", text);
	if (value < least || (errno && value < 0))
		return tk_error_usage("'%s' is too small: the least is %" PRId64, text, least);
	if (value > most || errno)
		return tk_error_usage("'%s' is too large: the most is %" PRId64, text, most);
	*out = value;
	return NULL;
}

struct tokay_error *tk_parse_number(const char *text, double least, double most, double *out)
{
	long double wide;
	const char *rest = read_decimal(text, &wide);
	if (!rest || *rest)
		return tk_error_usage("'%s' is not a number", text);
	double value = strtod(text, NULL);
	if (value < least)
		return tk_error_usage("'%s' is too small: the least is %g", text, least);
	if (value > most)
		return tk_error_usage("'%s' is too large: the most is %g", text, most);
	*out = value;
	return NULL;
}

struct tokay_error *tk_parse_time(const char *text, int64_t *out_ns)
{
	static const struct {
		const char *suffix;
		int64_t ns;
	} units[] = {
		{"ns", 1},          {"us", 1000},         {"µs", 1000},
		{"ms", 1000000},    {"", 1000000},        {"s", 1000000000},
		{"m", 60000000000}, {"h", 3600000000000}, {"d", 86400000000000},
	};
	long double value;
	const char *suffix = read_decimal(text, &value);
	for (size_t i = 0; suffix && i < TK_COUNT(units); i++)
		if (strcmp(suffix + (*suffix == ' '), units[i].suffix) == 0)
			return scale(text, value, units[i].ns, out_ns);
	return tk_error_usage("'%s' is not a time: give a number with us, ms, s, m, h or d", text);
}

// The bytes in one `suffix`, or 0 if it is no unit of size.
static int64_t size_factor(const char *suffix)
{
	static const char prefixes[] = "kmgt";
	if (!*suffix || strcasecmp(suffix, "b") == 0)
		return 1;
	const char *prefix = strchr(prefixes, tolower((unsigned char)*suffix++));
	if (!prefix || (*suffix && strcasecmp(suffix, "b") != 0 && strcasecmp(suffix, "ib") != 0))
		return 0;
	return INT64_C(1) << 10 * (prefix - prefixes + 1);
}

struct tokay_error *tk_parse_size(const char *text, int64_t *out_bytes)
{
	long double value;
	const char *suffix = read_decimal(text, &value);
	int64_t factor = suffix ? size_factor(suffix + (*suffix == ' ')) : 0;
	if (!factor)
		return tk_error_usage("'%s' is not a size: give bytes, or a number with K, M or G",
				      text);
	return scale(text, value, factor, out_bytes);
}
