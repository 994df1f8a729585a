// Numbers as people read them.
#pragma once

#include "profile/profile.h"

// Returned by value, so `tk_time_figure(ns).text` lasts to the end of its statement.
struct tk_figure {
	char text[40];
};

struct tk_figure tk_count_figure(double count); // "12,345" or "2.5"
struct tk_figure tk_time_figure(double ns);     // "1.25 s"
struct tk_figure tk_bytes_figure(double bytes); // "3.4 MiB"
struct tk_figure tk_percent_figure(double part, double whole);

// An amount of one of the profile's values: a time or a size if it is one, otherwise a count.
struct tk_figure tk_amount_figure(const struct tk_profile *profile, uint32_t value, double amount);

// "s", unless there is exactly one.
const char *tk_plural(double count);
