// The objects that threads waited on, with who waited and who ended the waits.
#pragma once

#include "report/reports.h"

// The result's value is a time. With `stacks`, each waiter and waker has its heaviest stack.
void tk_report_waits(const struct tk_report *report, const struct tk_result *result, bool stacks);
