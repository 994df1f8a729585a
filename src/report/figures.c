// Writes numbers as people read them.
#include "report/figures.h"

#include <math.h>
#include <stdio.h>

struct tk_figure tk_count_figure(double count)
{
	struct tk_figure figure = {0};
	double size = fabs(count);
	if (size >= 1e18 || (size < 100 && size != floor(size))) {
		snprintf(figure.text, sizeof figure.text, "%.3g", count);
		return figure;
	}
	char digits[24], *at = figure.text;
	int length = snprintf(digits, sizeof digits, "%.0f", size);
	if (count < 0)
		*at++ = '-';
	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*at++ = ',';
		*at++ = digits[i];
	}
	return figure;
}

// To three digits, in the first unit that needs no more.
static struct tk_figure scaled(double amount, double step, const char *const *units)
{
	const char *const *unit = units;
	for (; fabs(amount) >= 999.5 && unit[1]; unit++)
		amount /= step;
	struct tk_figure figure;
	if (unit == units || fabs(amount) >= 99.95)
		snprintf(figure.text, sizeof figure.text, "%.30s %s", tk_count_figure(amount).text,
			 *unit);
	else
		snprintf(figure.text, sizeof figure.text, "%.*f %s", fabs(amount) < 9.995 ? 2 : 1,
			 amount, *unit);
	return figure;
}

struct tk_figure tk_time_figure(double ns)
{
	if (!ns)
		return (struct tk_figure){"0 ms"};
	return scaled(ns, 1000, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

struct tk_figure tk_bytes_figure(double bytes)
{
	return scaled(bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", NULL});
}

struct tk_figure tk_percent_figure(double part, double whole)
{
	double percent = whole ? 100 * part / whole : 0;
	struct tk_figure figure = {"<0.1%"};
	if (percent <= 0 || percent >= 0.05)
		snprintf(figure.text, sizeof figure.text, "%.1f%%", percent);
	return figure;
}

struct tk_figure tk_amount_figure(const struct tk_profile *profile, uint32_t value, double amount)
{
	const struct tk_value *what = &profile->values.items[value];
	if (what->ns_per_unit)
		return tk_time_figure(amount * what->ns_per_unit);
	if (!strcmp(tk_string(profile, what->unit), "bytes"))
		return tk_bytes_figure(amount);
	return tk_count_figure(amount);
}

const char *tk_plural(double count)
{
	return count == 1 ? "" : "s";
}
