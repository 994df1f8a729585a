// The function list as a table.
#pragma once

#include "report/reports.h"

// The first `report->limit` of the costs.
void tk_put_costs(const struct tk_report *report, const struct tk_result *result,
		  const tk_costs *costs);
