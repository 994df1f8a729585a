// Follows a flow: the markers, on any threads, that carry one id.
#pragma once

#include "analysis/timeline/markers.h"

TK_INLINE bool tk_field_is_flow(const struct tk_field *field)
{
	return field->type == TK_FIELD_FLOW || field->type == TK_FIELD_FLOW_END;
}

// The steps of the flow `id` that the marker is in, in order of time: at most `most` of them, and
// those nearest to it. An id that has been ended and used again is another flow.
tk_marker_list tk_flow_steps(const struct tk_profile *profile, struct tk_marker_ref marker,
			     int64_t id, size_t most);
