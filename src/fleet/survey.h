// What the recordings that match a filter have in common. One query finds them all, so pushes that
// arrive later change nothing in a pull.
#pragma once

#include "fleet/filter.h"
#include "profile/profile.h"

// The recordings that have the same values.
struct tk_kind {
	uint64_t hash;
	size_t recordings;
	TK_ARRAY(struct tk_value) values; // Each at the finest rate of them all.
	uint32_t default_value;
	int64_t interval_ns;
	bool own_categories;
	uint64_t lost;
	bool incomplete;
	uint64_t warned;      // How many have warnings.
	tk_string_id warning; // One of those.
	tk_string_id host;    // Empty unless they all agree.
	tk_string_id command;
};

struct tk_fleet_survey {
	struct tk_profile *profile; // Holds the strings; set it first.
	TK_ARRAY(struct tk_kind) kinds;
	tk_keys pushes;
	uint64_t rows; // That they have in `samples`.
	uint32_t first_start_s;
	uint32_t last_start_s;
	uint64_t end_ns; // Since 1970.
	uint32_t step_s; // The longest of their slices.
};

// Leaves the profile.
void tk_fleet_survey_release(struct tk_fleet_survey *survey);

TK_MUST_USE struct tokay_error *tk_fleet_survey(struct tk_fleet *fleet,
						const struct tk_fleet_filter *filter,
						struct tk_fleet_survey *survey);
