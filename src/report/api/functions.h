// The function list of a view.
#pragma once

#include "report/api/view.h"

// A function's row of the list. False if the view does not have the function.
bool tk_view_function_item(struct tk_view *view, uint32_t function, struct tk_item *out);
