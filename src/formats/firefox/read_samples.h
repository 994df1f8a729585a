// Reads the two large tables of a Firefox file straight into their final form.
#pragma once

#include "formats/firefox/file.h"

// `scratch` is working memory, reused from call to call. Failures are left in `json`.
void tk_fx_read_samples(struct tk_fx_file *file, struct tk_fx_thread *thread,
			struct tk_table *scratch, struct tk_json_reader *json);
void tk_fx_read_stacks(struct tk_fx_file *file, struct tk_fx_code *code, struct tk_table *scratch,
		       struct tk_json_reader *json);

// The stack of the one sample in the table that a Gecko marker carries, or NaN.
double tk_fx_read_one_stack(struct tk_table *scratch, struct tk_json_reader *json);
