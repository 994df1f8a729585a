// The findings of `tokay explain`, each with what the page needs to go there.
#include "report/api/shapes.h"
#include "report/finding_text.h"

static struct tokay_error *put_finding(struct tk_json *json, const struct tk_api_file *file,
				       const struct tk_findings *findings,
				       const struct tk_finding *finding)
{
	TK_AUTO(free) char *text = tk_describe_finding(findings, finding);
	TK_AUTO(free) char *command = tk_finding_command(finding, file->name);
	tk_json_object(json, NULL);
	tk_json_text(json, "kind", tk_finding_names[finding->kind]);
	tk_json_text(json, "title", tk_finding_title(finding));
	tk_json_text(json, "text", text);
	tk_json_text(json, "command", command);
	tk_json_text(json, "report", finding->report);
	tk_api_put_query(json, "query", finding->query);
	TK_TRY(tk_api_put_threads(json, "threads", file->profile, finding->query.threads));
	tk_api_put_index(json, "func", finding->function);
	tk_api_put_index(json, "thread", finding->thread);
	tk_api_put_index(json, "process", finding->process);
	bool has_span = finding->span.start_ns < finding->span.end_ns;
	tk_api_put_lifetime(json, has_span ? finding->span.start_ns : TK_NO_TIME,
			    has_span ? finding->span.end_ns : TK_NO_TIME);
	tk_json_end_object(json);
	return NULL;
}

struct tokay_error *tk_api_explain(struct tk_api *api, const struct tk_request *request,
				   struct tk_json *json)
{
	const struct tk_api_file *file = &api->files[request->file];
	struct tk_query query = request->query;
	query.no_demangle = api->first_query.no_demangle;
	query.short_names = api->first_query.short_names;
	TK_AUTO(findings) struct tk_findings *findings = NULL;
	TK_TRY(tk_findings_create(file->analysis, &query, &findings));
	tk_json_object(json, NULL);
	tk_json_array(json, "findings");
	for (size_t i = 0; i < findings->list.count; i++)
		TK_TRY(put_finding(json, file, findings, &findings->list.items[i]));
	tk_json_end_array(json);
	TK_AUTO(free) char *note = tk_describe_the_rest(findings);
	tk_json_text(json, "note", note);
	tk_json_end_object(json);
	return NULL;
}
