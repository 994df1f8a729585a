// tokay doctor: what this machine allows, and how to get more.
#include "cli/reporting.h"
#include "cli/terminal.h"
#include "record/checkup.h"
#include "report/json.h"

static void put_json(struct tk_buffer *out, const struct tk_checkup *checkup)
{
	struct tk_json json = {.out = out};
	tk_json_object(&json, NULL);
	tk_json_text(&json, "sampler", checkup->sampler);
	tk_json_text(&json, "agent", checkup->agent);
	tk_json_array(&json, "checks");
	for (size_t i = 0; i < checkup->findings.count; i++) {
		const struct tk_check *finding = &checkup->findings.items[i];
		tk_json_object(&json, NULL);
		tk_json_text(&json, "name", finding->name);
		tk_json_bool(&json, "ok", !finding->advice);
		tk_json_text(&json, "text", finding->text);
		tk_json_text(&json, "advice", finding->advice);
		tk_json_end_object(&json);
	}
	tk_json_end_array(&json);
	tk_json_end_object(&json);
	tk_buffer_byte(out, '\n');
}

static void put_text(struct tk_buffer *out, const struct tk_checkup *checkup)
{
	struct tk_style style = {tk_terminal_colour(STDOUT_FILENO),
				 tk_terminal_width(STDOUT_FILENO)};
	for (size_t i = 0; i < checkup->findings.count; i++) {
		const struct tk_check *finding = &checkup->findings.items[i];
		tk_put_inked(out, style, TK_BOLD, finding->name);
		tk_put_inked(out, style, finding->advice ? TK_YELLOW : TK_GREEN,
			     finding->advice ? ": limited\n" : ": ok\n");
		tk_put_line(out, style, NULL, "%s", finding->text);
		if (finding->advice)
			tk_put_line(out, style, TK_CYAN, "%s", finding->advice);
		tk_buffer_byte(out, '\n');
	}
	if (checkup->can_record)
		tk_put_line(out, style, TK_BOLD, "tokay record will use the %s sampler.",
			    checkup->sampler);
}

static struct tokay_error *run(struct tk_invocation *call)
{
	struct tk_report report = {0};
	TK_TRY(tk_apply_options(call, &tk_json_option, &report));
	TK_AUTO(checkup) struct tk_checkup checkup = tk_checkup_run();
	(report.json ? put_json : put_text)(call->out, &checkup);
	call->status = !checkup.can_record;
	return NULL;
}

const struct tk_command tk_cmd_doctor = {
	.name = "doctor",
	.summary = "Say what this machine allows, and how to get more",
	.description = "It changes nothing, and fails only if tokay cannot record at all.",
	.groups = {&tk_json_option},
	.examples = {{"tokay doctor",
		      "Before the first recording on a machine, or in a container"}},
	.run = run,
};
