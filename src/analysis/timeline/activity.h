// Adds up the time of samples in each column of a track, by state and by a class of their stacks.
#pragma once

#include "analysis/timeline/axis.h"
#include "analysis/timeline/timeline.h"

struct tk_activity {
	struct tk_axis axis;
	const uint8_t *class_of_stack; // Such as its category.
	uint8_t stackless_class;
	uint32_t class_count;
	// A plane is an array with the nanoseconds in each column, and is NULL while all are 0.
	// There is one for each state and class. Where the profile has CPU time, a running sample
	// counts only that much, and the rest goes in one last plane.
	double **planes;
};

// `class_of_stack` must outlive it.
struct tk_activity *tk_activity_create(struct tk_axis axis, const uint8_t *class_of_stack,
				       uint8_t stackless_class, uint32_t class_count);
void tk_activity_destroy(struct tk_activity *activity);
TK_DEFINE_AUTO(activity, struct tk_activity)

// Each sample's time is spread evenly from its start to its tk_timeline_end_ns().
void tk_activity_add_thread(struct tk_activity *activity, struct tk_timeline *timeline,
			    uint32_t thread);
// The same for only the samples that the selection takes.
void tk_activity_add_selected(struct tk_activity *activity, struct tk_timeline *timeline,
			      const struct tk_selection *selection, uint32_t thread);

// Adds to each column's load the number of threads that were, on average, in one of `states` (a bit
// for each) with a stack of that class. Returns whether there can have been any.
bool tk_activity_add_loads(const struct tk_activity *activity, uint32_t states, uint32_t class_id,
			   double *loads);
// The same for the running samples' time that was not spent on a CPU, whatever their class.
void tk_activity_add_off_cpu(const struct tk_activity *activity, double *loads);
