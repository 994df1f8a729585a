// How reports show a process.
#pragma once

#include "report/figures.h"
#include "report/json.h"

// "0", "1" or "SIGSEGV"; empty if the process lived on, or its status is not known.
struct tk_figure tk_exit_figure(const struct tk_process *process);

// The process's fields, inside an object that is open.
void tk_json_process(struct tk_json *json, const struct tk_profile *profile, uint32_t process);
