// A frame as a row of the table `frames`, without its first two columns. The row has all that
// `tokay merge` tells frames apart by, so equal rows are one frame there too.
#pragma once

#include "fleet/rows.h"

void tk_row_frame(struct tk_buffer *out, const struct tk_profile *profile, tk_frame_id id);
tk_frame_id tk_row_take_frame(struct tk_cursor *in, struct tk_profile *profile);
