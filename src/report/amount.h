// An amount of a profile's value, in words.
#pragma once

#include "profile/profile.h"

// Whether the value is plain time or a number of samples, which a state may follow: "2 s running".
bool tk_value_is_plain(const struct tk_profile *profile, uint32_t value);

// "2.35 s", "1,204 samples", "483 ms of delay", "1.16 GiB allocated" or "12 contentions". Free it.
char *tk_describe_amount(const struct tk_profile *profile, uint32_t value, double amount);
