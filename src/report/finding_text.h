// A finding in words, and its command. Texts are not yet safe for a terminal or a page.
#pragma once

#include "analysis/findings/findings.h"
#include "report/json.h"

// "Hot code", "Wait" and so on.
const char *tk_finding_title(const struct tk_finding *finding);

// One or two sentences, with the finding's figures. Free it.
char *tk_describe_finding(const struct tk_findings *findings, const struct tk_finding *finding);

// "tokay tree FILE --state blocked ...", quoted for a shell. Free it.
char *tk_finding_command(const struct tk_finding *finding, const char *path);

// The finding's fields, inside an object that is open.
void tk_json_finding(struct tk_json *json, const struct tk_findings *findings,
		     const struct tk_finding *finding, const char *path);

// What to say after the findings, or instead of them: that nothing stands out, and what the
// profile cannot show. NULL if there is nothing to say. Free it.
char *tk_describe_the_rest(const struct tk_findings *findings);
