// A finding in words, and its command.
#include "report/finding_text.h"

#include <ctype.h>
#include <inttypes.h>

#include "analysis/short_name.h"
#include "base/prefix.h"
#include "base/text.h"
#include "profile/process_labels.h"
#include "profile/wait_labels.h"
#include "report/amount.h"
#include "report/deadlocks.h"
#include "report/figures.h"

const char *tk_finding_title(const struct tk_finding *finding)
{
	static const char *const titles[TK_FINDING_KINDS] = {
		"Hot code",     "Wait",      "Jank",         "Memory",
		"Starved pool", "Idle pool", "Short of CPU", "Deadlock",
	};
	return titles[finding->kind];
}

struct writer {
	const struct tk_findings *findings;
	const struct tk_profile *profile;
	struct tk_buffer text;
};

static char *finish(struct writer *writer)
{
	char *text = writer->text.size ? tk_strdup(tk_buffer_string(&writer->text)) : NULL;
	tk_buffer_release(&writer->text);
	return text;
}

static struct tk_figure figure(const struct writer *writer, double amount)
{
	return tk_amount_figure(writer->profile, writer->findings->value, amount);
}

// "Cart.total" for "com.shop.Cart.total", and "http.serve" for "net/http.serve".
static const char *without_package(const char *name)
{
	if (strpbrk(name, ": "))
		return name;
	name = tk_base_name(name);
	for (const char *dot;
	     islower((uint8_t)*name) && (dot = strchr(name, '.')) && strchr(dot + 1, '.');)
		name = dot + 1;
	return name;
}

static void put_function(struct writer *writer, uint32_t function)
{
	TK_AUTO(buffer) struct tk_buffer scratch = {0};
	struct tk_function described = tk_function(writer->profile, function);
	const char *name = described.name;
	const char *shortened = tk_short_name(&scratch, name, TK_WITHOUT_TEMPLATES);
	tk_buffer_text(&writer->text, *shortened ? shortened : name);
	if (tk_starts_with(name, "0x") && *described.library_name)
		tk_buffer_printf(&writer->text, " in %s", tk_base_name(described.library_name));
}

// "hash (mostly under main > load > insert)"
static void put_subject(struct writer *writer, const struct tk_finding *finding)
{
	put_function(writer, finding->function);
	TK_AUTO(buffer) struct tk_buffer scratch = {0};
	for (uint32_t i = finding->callers.count; i--;) {
		tk_buffer_text(&writer->text,
			       i + 1 == finding->callers.count ? " (mostly under " : " > ");
		const char *name = tk_function(writer->profile, finding->callers.functions[i]).name;
		tk_buffer_text(&writer->text, without_package(tk_short_name(&scratch, name,
									    TK_WITHOUT_TEMPLATES)));
	}
	if (finding->callers.count)
		tk_buffer_byte(&writer->text, ')');
}

static void put_process(struct writer *writer, uint32_t process)
{
	tk_buffer_printf(&writer->text, "%s (pid %" PRId64 ")",
			 tk_process_label(writer->profile, process),
			 writer->profile->processes.items[process].pid);
}

static void put_thread(struct writer *writer, uint32_t index)
{
	const struct tk_thread *thread = &writer->profile->threads.items[index];
	if (!thread->main) {
		tk_buffer_printf(&writer->text, "thread %s (tid %" PRId64 ")",
				 tk_string(writer->profile, thread->name), thread->tid);
		return;
	}
	tk_buffer_text(&writer->text, "the main thread");
	if (writer->profile->processes.count > 1) {
		tk_buffer_text(&writer->text, " of ");
		put_process(writer, thread->process);
	}
}

static void put_share_of_running(struct writer *writer, double amount)
{
	const struct tk_result *running = writer->findings->running;
	bool is_time = tk_value_is_plain(writer->profile, writer->findings->value);
	tk_buffer_printf(&writer->text, "%s of %s",
			 tk_percent_figure(amount, running->percent_base).text,
			 is_time && tk_selection_ns_per_unit(running->selection) ? "the CPU time"
										 : "the total");
}

static void put_hot_code(struct writer *writer, const struct tk_finding *finding)
{
	TK_AUTO(free)
	char *amount =
		tk_describe_amount(writer->profile, writer->findings->value, finding->amount);
	put_subject(writer, finding);
	tk_buffer_printf(&writer->text, " accounts for %s, ", amount);
	put_share_of_running(writer, finding->amount);
	tk_buffer_byte(&writer->text, '.');
	double platform = finding->amount - finding->hot_code.self;
	if (platform >= finding->amount / 10)
		tk_buffer_printf(&writer->text,
				 " Of that, %s is in system or runtime code that it calls.",
				 tk_percent_figure(platform, finding->amount).text);
}

// What it waits on, and who ends the waits.
static void put_object(struct writer *writer, const struct tk_finding *finding)
{
	const struct tk_profile *profile = writer->profile;
	uint32_t object = finding->wait.object, waker = finding->wait.waker;
	bool is_lock = finding->wait.kind == TK_BLOCKED_ON_LOCK;
	if (object != TK_NONE && profile->wait_objects.items[object].kind != TK_WAIT_TIMER) {
		if (finding->wait.on_object < 0.9 * finding->amount)
			tk_buffer_printf(
				&writer->text, " For %s of that, it",
				tk_percent_figure(finding->wait.on_object, finding->amount).text);
		else
			tk_buffer_text(&writer->text, " It");
		tk_buffer_text(&writer->text, " waits on ");
		tk_put_wait_object(&writer->text, profile, object);
		tk_buffer_byte(&writer->text, '.');
	}
	if (waker == TK_NONE) {
		if (is_lock)
			tk_buffer_text(&writer->text,
				       " The profile does not show who held the lock.");
		return;
	}
	tk_buffer_printf(&writer->text, " For %s of the time, %s ",
			 tk_percent_figure(finding->wait.by_waker, finding->wait.on_object).text,
			 is_lock ? "the holder is" : "the wait is ended by");
	if (finding->wait.waker_function != TK_NONE) {
		put_function(writer, finding->wait.waker_function);
		tk_buffer_text(&writer->text, " in ");
	}
	if (finding->wait.waker_count > 1)
		tk_buffer_printf(&writer->text, "one of %u threads named %s",
				 finding->wait.waker_count,
				 tk_string(profile, profile->threads.items[waker].name));
	else
		put_thread(writer, waker);
	tk_buffer_byte(&writer->text, '.');
}

static void put_deadlock(struct writer *writer, const struct tk_finding *finding)
{
	tk_buffer_printf(&writer->text, "From %s to the end, ",
			 tk_time_figure((double)finding->span.start_ns).text);
	tk_describe_deadlock(&writer->text, writer->profile, finding->deadlock.index);
}

static void put_wait(struct writer *writer, const struct tk_finding *finding)
{
	static const char *const verbs[] = {
		[TK_BLOCKED_ON_IO] = "is blocked",
		[TK_BLOCKED_ON_LOCK] = "waits for a lock",
		[TK_BLOCKED_ON_SLEEP] = "sleeps",
		[TK_BLOCKED_ON_THREAD] = "waits for another thread",
		[TK_BLOCKED_ON_EXIT] = "waits",
	};
	if (finding->function == TK_NONE)
		tk_buffer_text(&writer->text, "The program");
	else
		put_subject(writer, finding);
	tk_buffer_printf(&writer->text, " %s", verbs[finding->wait.kind]);
	if (finding->wait.call != TK_NONE) {
		tk_buffer_text(&writer->text, " in ");
		put_function(writer, finding->wait.call);
	}
	tk_buffer_printf(&writer->text, " for %s, %s of the time of ",
			 figure(writer, finding->amount).text,
			 tk_percent_figure(finding->amount, finding->whole).text);
	if (finding->count > 1)
		tk_buffer_printf(&writer->text, "the %u threads that wait there", finding->count);
	else
		put_thread(writer, finding->thread);
	tk_buffer_byte(&writer->text, '.');
	put_object(writer, finding);
}

static void put_jank(struct writer *writer, const struct tk_finding *finding)
{
	static const char *const states[] = {"running", "waiting for a CPU", "blocked", "idle"};
	tk_buffer_text(&writer->text, "The event loop in ");
	put_thread(writer, finding->thread);
	tk_buffer_printf(&writer->text, " stalls for %s at %s",
			 figure(writer, finding->amount).text,
			 tk_time_figure((double)finding->span.start_ns).text);
	if (finding->count > 1)
		tk_buffer_printf(&writer->text, ", the worst of %s janks that add up to %s",
				 tk_count_figure(finding->count).text,
				 figure(writer, finding->whole).text);
	tk_buffer_byte(&writer->text, '.');
	if (finding->function == TK_NONE)
		return;
	tk_buffer_text(&writer->text, " The costliest function in it is ");
	put_subject(writer, finding);
	tk_buffer_printf(&writer->text, ", with %s, mostly %s.",
			 figure(writer, finding->jank.culprit).text, states[finding->jank.state]);
}

static void put_memory(struct writer *writer, const struct tk_finding *finding)
{
	tk_buffer_text(&writer->text, "The resident memory of ");
	put_process(writer, finding->process);
	tk_buffer_printf(
		&writer->text, " grows steadily by %s in %s, to %s.",
		tk_bytes_figure(finding->amount).text,
		tk_time_figure((double)(finding->span.end_ns - finding->span.start_ns)).text,
		tk_bytes_figure(finding->whole).text);
	if (finding->function != TK_NONE) {
		tk_buffer_printf(
			&writer->text,
			" Of the %s allocated in that time and not freed, %s is from ",
			tk_bytes_figure(finding->memory.live).text,
			tk_percent_figure(finding->memory.held, finding->memory.live).text);
		put_subject(writer, finding);
		tk_buffer_byte(&writer->text, '.');
	} else if (tk_profile_has_allocations(writer->profile)) {
		tk_buffer_text(&writer->text, " The recorded allocations explain little of that.");
	} else {
		tk_buffer_text(&writer->text, " The profile does not show what allocated it. "
					      "'tokay record --memory' does.");
	}
}

static void put_pool(struct writer *writer, const struct tk_finding *finding)
{
	const struct tk_thread *worker = &writer->profile->threads.items[finding->thread];
	TK_AUTO(buffer) struct tk_buffer scratch = {0};
	const char *name = tk_string(writer->profile, worker->pool);
	tk_buffer_printf(&writer->text,
			 "The %u threads of pool %s run for %s in all, and wait for work for %s of "
			 "their time",
			 finding->count,
			 worker->named ? name : tk_short_name(&scratch, name, TK_WITHOUT_TEMPLATES),
			 figure(writer, finding->amount).text,
			 tk_percent_figure(finding->pool.waiting, finding->whole).text);
	if (finding->pool.busy_thread != TK_NONE) {
		tk_buffer_text(&writer->text, ", while ");
		put_thread(writer, finding->pool.busy_thread);
		tk_buffer_printf(&writer->text, " is busy for %s of the run",
				 tk_percent_figure(finding->pool.busy_share, 1).text);
	}
	tk_buffer_byte(&writer->text, '.');
	if (finding->pool.busiest_worker >= 0.8 * finding->amount &&
	    finding->amount >= finding->whole / 20)
		tk_buffer_printf(
			&writer->text, " One of them does %s of the pool's work.",
			tk_percent_figure(finding->pool.busiest_worker, finding->amount).text);
}

static void put_ready(struct writer *writer, const struct tk_finding *finding)
{
	tk_buffer_printf(
		&writer->text,
		"%s thread%s wait%s %s for a CPU, %s of the time that %s ready or running. "
		"Too many threads, other programs or a CPU limit may be the cause.",
		tk_count_figure(finding->count).text, tk_plural(finding->count),
		finding->count == 1 ? "s" : "", figure(writer, finding->amount).text,
		tk_percent_figure(finding->amount, finding->whole).text,
		finding->count == 1 ? "it is" : "they are");
}

char *tk_describe_finding(const struct tk_findings *findings, const struct tk_finding *finding)
{
	static void (*const writers[TK_FINDING_KINDS])(struct writer *,
						       const struct tk_finding *) = {
		put_hot_code, put_wait, put_jank,  put_memory,
		put_pool,     put_pool, put_ready, put_deadlock,
	};
	struct writer writer = {findings, findings->profile};
	writers[finding->kind](&writer, finding);
	return finish(&writer);
}

char *tk_finding_command(const struct tk_finding *finding, const char *path)
{
	struct writer writer = {0};
	tk_buffer_printf(&writer.text, "tokay %s %s", finding->report,
			 *path == '-' && path[1] ? "./" : "");
	tk_put_shell_word(&writer.text, path);
	tk_query_put_flags(&writer.text, &finding->query);
	if (finding->kind == TK_FINDING_READY)
		tk_buffer_text(&writer.text, " --sort ready");
	return finish(&writer);
}

static struct tk_buffer *next_sentence(struct writer *writer)
{
	if (writer->text.size)
		tk_buffer_byte(&writer->text, ' ');
	return &writer->text;
}

static void put_hottest(struct writer *writer)
{
	const struct tk_findings *findings = writer->findings;
	for (size_t i = 0; i < findings->list.count; i++)
		if (findings->list.items[i].kind == TK_FINDING_HOT_CODE)
			return;
	if (findings->hottest != TK_NONE) {
		tk_buffer_text(next_sentence(writer),
			       "The hottest function of the program's own is ");
		put_function(writer, findings->hottest);
		TK_AUTO(free)
		char *amount = tk_describe_amount(writer->profile, findings->value,
						  findings->hottest_amount);
		tk_buffer_printf(&writer->text, ", with %s, ", amount);
		put_share_of_running(writer, findings->hottest_amount);
		tk_buffer_byte(&writer->text, '.');
	}
	double ns_per_unit = tk_selection_ns_per_unit(findings->running->selection);
	bool is_trifle = ns_per_unit && findings->running->total * ns_per_unit < TK_NOTICEABLE_NS;
	if (findings->own < findings->running->total / 2 && !is_trifle) {
		next_sentence(writer);
		put_share_of_running(writer, findings->running->total - findings->own);
		tk_buffer_text(&writer->text, " is in stacks that show no code of the program's "
					      "own; 'tokay top' lists it.");
	}
}

char *tk_describe_the_rest(const struct tk_findings *findings)
{
	struct writer writer = {findings, findings->profile};
	if (!findings->list.count)
		tk_buffer_text(&writer.text, "Nothing stands out.");
	put_hottest(&writer);
	if (!findings->has_waits || !findings->has_memory)
		tk_buffer_printf(next_sentence(&writer), "The profile says nothing of %s.",
				 findings->has_waits    ? "resident memory"
				 : findings->has_memory ? "waits"
							: "waits or resident memory");
	return finish(&writer);
}

static void put_json_subjects(struct tk_json *json, const struct tk_profile *profile,
			      const struct tk_finding *finding)
{
	if (finding->function != TK_NONE)
		tk_json_text(json, "function", tk_function(profile, finding->function).name);
	if (finding->callers.count) {
		tk_json_array(json, "callers");
		for (uint32_t i = 0; i < finding->callers.count; i++)
			tk_json_text(json, NULL,
				     tk_function(profile, finding->callers.functions[i]).name);
		tk_json_end_array(json);
	}
	if (finding->kind == TK_FINDING_WAIT && finding->wait.call != TK_NONE)
		tk_json_text(json, "call", tk_function(profile, finding->wait.call).name);
	if (finding->kind == TK_FINDING_WAIT && finding->wait.object != TK_NONE)
		tk_json_text(json, "object", tk_wait_label(profile, finding->wait.object));
	if (finding->kind == TK_FINDING_WAIT && finding->wait.waker != TK_NONE)
		tk_json_integer(json, "waker_thread", finding->wait.waker);
	if (finding->kind == TK_FINDING_WAIT && finding->wait.waker_function != TK_NONE)
		tk_json_text(json, "waker_function",
			     tk_function(profile, finding->wait.waker_function).name);
	if (finding->thread != TK_NONE)
		tk_json_integer(json, "thread", finding->thread);
	if (finding->kind == TK_FINDING_STARVED_POOL || finding->kind == TK_FINDING_IDLE_POOL)
		tk_json_text(json, "pool",
			     tk_string(profile, profile->threads.items[finding->thread].pool));
	if (finding->process != TK_NONE)
		tk_json_integer(json, "pid", profile->processes.items[finding->process].pid);
	if (finding->count)
		tk_json_integer(json, "count", finding->count);
	if (finding->span.end_ns > finding->span.start_ns) {
		tk_json_ms(json, "start_ms", (double)finding->span.start_ns);
		tk_json_ms(json, "end_ms", (double)finding->span.end_ns);
	}
}

void tk_json_finding(struct tk_json *json, const struct tk_findings *findings,
		     const struct tk_finding *finding, const char *path)
{
	const struct tk_profile *profile = findings->profile;
	const struct tk_value *value = &profile->values.items[findings->value];
	TK_AUTO(free) char *text = tk_describe_finding(findings, finding);
	TK_AUTO(free) char *command = tk_finding_command(finding, path);
	TK_AUTO(buffer) struct tk_buffer query = {0};
	tk_query_put_url(&query, &finding->query);
	bool is_memory = finding->kind == TK_FINDING_MEMORY,
	     is_time = !is_memory && value->ns_per_unit;
	double scale = is_time ? value->ns_per_unit / 1e6 : 1;

	tk_json_text(json, "kind", tk_finding_names[finding->kind]);
	tk_json_text(json, "title", tk_finding_title(finding));
	tk_json_text(json, "text", text);
	tk_json_number(json, "amount", finding->amount * scale);
	tk_json_number(json, "whole", finding->whole * scale);
	tk_json_text(json, "unit",
		     is_memory ? "bytes"
		     : is_time ? "milliseconds"
			       : tk_string(profile, value->unit));
	put_json_subjects(json, profile, finding);
	tk_json_text(json, "command", command);
	tk_json_text(json, "report", finding->report);
	tk_json_text(json, "query", tk_buffer_string(&query));
}
