// Lists a fleet's recordings, as text or JSON.
#pragma once

#include "fleet/filter.h"
#include "report/reports.h"

// The latest `report->limit` of them, oldest first.
TK_MUST_USE struct tokay_error *tk_fleet_list(struct tk_fleet *fleet,
					      const struct tk_fleet_filter *filter,
					      const struct tk_report *report);
