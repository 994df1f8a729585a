// What stands out in a profile, with the command that shows each finding.
#include "report/explain.h"

#include "report/finding_text.h"
#include "report/heading.h"

enum {
	INDENT = 3,
	// Prose is hard to read in longer lines.
	WIDEST = 100,
};

static void put_json(const struct tk_report *report, const struct tk_findings *findings,
		     const char *path)
{
	struct tk_json json =
		tk_json_open_report(report, findings->running, findings->running->total);
	tk_json_array(&json, "findings");
	for (size_t i = 0; i < findings->list.count; i++) {
		tk_json_object(&json, NULL);
		tk_json_finding(&json, findings, &findings->list.items[i], path);
		tk_json_end_object(&json);
	}
	tk_json_end_array(&json);
	TK_AUTO(free) char *note = tk_describe_the_rest(findings);
	tk_json_text(&json, "note", note);
	tk_json_close_report(&json);
}

static void put_finding(const struct tk_report *report, const struct tk_findings *findings,
			size_t index, const char *path)
{
	const struct tk_finding *finding = &findings->list.items[index];
	TK_AUTO(free) char *text = tk_describe_finding(findings, finding);
	TK_AUTO(buffer) struct tk_buffer lines = {0};
	unsigned width = report->style.width;
	tk_put_line(&lines, (struct tk_style){.width = width > 2 * INDENT ? width - INDENT : width},
		    NULL, "%s: %s", tk_finding_title(finding), text);

	tk_buffer_printf(report->out, "%s%zu. ", index ? "\n" : "", index + 1);
	size_t title =
		TK_MIN(strlen(tk_finding_title(finding)), strcspn(tk_buffer_string(&lines), "\n"));
	TK_AUTO(free) char *lead = tk_strndup(lines.data, title);
	tk_put_inked(report->out, report->style, TK_BOLD, lead);
	for (const char *at = lines.data + title; *at; at++)
		tk_buffer_printf(report->out, "%c%*s", *at, *at == '\n' ? INDENT : 0, "");
	// On one line however long, so that it can be pasted.
	TK_AUTO(free) char *command = tk_finding_command(finding, path);
	tk_put_line(report->out, (struct tk_style){.color = report->style.color}, TK_CYAN, "%s",
		    command);
}

void tk_report_explain(const struct tk_report *report, const struct tk_findings *findings,
		       const char *path)
{
	if (report->json) {
		put_json(report, findings, path);
		return;
	}
	struct tk_report prose = *report;
	prose.covers_all_states = true;
	prose.style.width = TK_MIN(report->style.width, (unsigned)WIDEST);
	tk_put_heading(&prose, findings->running, findings->running->total);
	for (size_t i = 0; i < findings->list.count; i++)
		put_finding(&prose, findings, i, path);
	TK_AUTO(free) char *note = tk_describe_the_rest(findings);
	if (note && findings->list.count)
		tk_buffer_byte(report->out, '\n');
	if (note)
		tk_put_line(report->out, prose.style, NULL, "%s", note);
	tk_put_unnamed_warning(&prose, findings->running);
}
