// Reads the text of macOS's `spindump`. The .hang, .spin and .diag reports of macOS, and the
// resource reports of iOS, have the same form.
//
//	Steps:            49 (100ms sampling interval)
//	Process:          app [42]
//	  Thread 0x2ca9e    Thread name "worker"    49 samples (1-49)    priority 47 (base 47)
//	  49  main + 9 (main.c:12 in app + 17460) [0x10772dbb9] 1-49
//	   *20  ??? (kernel + 607154) [0xffffff80002a43b2] (running) 1-20
//	  Binary Images:
#include "formats/input/scan.h"
#include "formats/macos/call_graph.h"

#define MAIN_QUEUE "com.apple.main-thread"

enum section {
	IN_HEADER, // It repeats the heaviest stack, which must not count twice.
	IN_PROCESS,
	IN_STACKS,
	IN_IMAGES,
};

struct reader {
	struct tk_profile *profile;
	struct tk_lines lines;
	struct tk_call_graph graph;
	enum section section;
	bool chronological; // Each line ends in its steps.
	// The process was sampled only while it ran, and its threads are merged.
	bool microstackshots;
};

static void tk_auto_reader(struct reader *reader)
{
	tk_call_graph_release(&reader->graph);
}

// "49 (100ms sampling interval)". Reports of CPU use or disk writes have no interval.
static void read_steps(struct tk_profile *profile, struct tk_slice text)
{
	tk_slice_take_until(&text, '(');
	char *unit;
	double amount = strtod(text.start, &unit);
	if (amount > 0 && strstr(unit, " sampling interval"))
		profile->interval_ns = tk_import_ns(amount, *unit == 's'   ? 1e9
							    : *unit == 'm' ? 1e6
									   : 1e3);
}

static void read_header_line(struct reader *reader, struct tk_slice line)
{
	if (tk_slice_skip(&line, "Steps:"))
		read_steps(reader->profile, line);
	else if (tk_slice_skip(&line, "Path:"))
		reader->profile->command = tk_import_slice(reader->profile, tk_slice_trim(line));
	else if (tk_slice_starts_with(line, "Timeline format"))
		reader->chronological = true;
}

static void add_thread(struct reader *reader, uint64_t tid, tk_string_id name, bool is_main)
{
	struct tk_profile *profile = reader->profile;
	tk_call_graph_close(&reader->graph);
	reader->graph.thread =
		tk_profile_add_thread(profile, (uint32_t)profile->processes.count - 1, (int64_t)tid,
				      name.i ? tk_string(profile, name) : "(unnamed)");
	profile->threads.items[reader->graph.thread].main = is_main;
	reader->section = IN_STACKS;
}

// "app [42]", perhaps with "[unique pid 7]" or "(suspended)" after it.
static void read_process(struct reader *reader, struct tk_slice name, bool microstackshots)
{
	struct tk_slice rest;
	uint64_t pid = 0;
	while (tk_slice_split_last(&name, " [", &rest) && !tk_slice_take_number(&rest, &pid))
		continue;
	tk_string_id text = tk_import_slice(reader->profile, tk_slice_trim(name));
	tk_call_graph_close(&reader->graph);
	tk_profile_add_process(reader->profile, (int64_t)pid, tk_string(reader->profile, text));
	reader->section = IN_PROCESS;
	reader->microstackshots = microstackshots;
	if (microstackshots)
		add_thread(reader, 0, text, false);
}

// The text between the quotes that follow `key`.
static tk_string_id quoted_after(struct reader *reader, struct tk_slice line, const char *key)
{
	struct tk_slice rest;
	return tk_slice_split_last(&line, key, &rest)
		       ? tk_import_slice(reader->profile, tk_slice_take_until(&rest, '"'))
		       : (tk_string_id){0};
}

// What follows "Thread ". A queue that ran on several threads has "<multiple>" for the number.
static void read_thread(struct reader *reader, struct tk_slice line)
{
	uint64_t tid = 0;
	tk_slice_take_number(&line, &tid);
	tk_string_id name = quoted_after(reader, line, "Thread name \"");
	bool is_main =
		tk_slice_contains(line, MAIN_QUEUE) || tk_slice_contains(line, "DispatchQueue 1 ");
	if (!name.i)
		name = is_main ? tk_intern(reader->profile, MAIN_QUEUE)
			       : quoted_after(reader, line, "DispatchQueue \"");
	add_thread(reader, tid, name, is_main);
}

// Removes "3" or "3-7" from the end of a line.
static struct tk_steps take_steps(struct tk_slice *line)
{
	struct tk_slice before = *line, word = tk_slice_take_last_word(&before);
	uint64_t first = 0, last = 0;
	if (!tk_slice_take_number(&word, &first) ||
	    (tk_slice_skip(&word, "-") && !tk_slice_take_number(&word, &last)) ||
	    !tk_slice_is_empty(word))
		return (struct tk_steps){0};
	*line = tk_slice_trim(before);
	return (struct tk_steps){first, TK_MAX(first, last) + 1};
}

// spindump marks the stacks that ran or were ready to. All the others were blocked.
static enum tk_state state_of(struct tk_slice remark)
{
	if (tk_slice_contains(remark, "(running"))
		return TK_RUNNING;
	return tk_slice_contains(remark, "(runnable") || tk_slice_contains(remark, "(preempted")
		       ? TK_READY
		       : TK_BLOCKED;
}

// Removes " (SOURCE in LIBRARY + OFFSET)" from the end of a line. A library's name may have
// parentheses too, as in "Google Chrome Helper (GPU)".
static void take_library(struct tk_slice *line, struct tk_macos_place *place)
{
	if (!tk_slice_ends_with(*line, ")"))
		return;
	const char *open = line->end - 1;
	for (size_t depth = 1; depth && open > line->start;) {
		open--;
		depth += (size_t)((*open == ')') - (*open == '('));
	}
	if (*open != '(')
		return;
	struct tk_slice inside = {open + 1, line->end - 1}, offset;
	if (!tk_slice_split_last(&inside, " + ", &offset) ||
	    !tk_slice_take_number(&offset, &place->address))
		return;
	place->library = inside;
	if (tk_slice_split_last(&inside, " in ", &place->library))
		place->source = inside;
	*line = tk_slice_trim((struct tk_slice){line->start, open});
}

// "NAME + OFFSET (LIBRARY + OFFSET) [ADDRESS] (STATE)", or a remark such as "<Kernel mode>".
static void read_frame(struct reader *reader, struct tk_slice line, bool in_kernel,
		       struct tk_call_graph_node *node)
{
	struct tk_macos_place place = {.in_kernel = in_kernel};
	struct tk_slice rest = line;
	bool has_address = tk_slice_split_last(&line, " [0x", &rest);
	node->state = reader->microstackshots ? TK_RUNNING : state_of(rest);
	if (has_address) {
		rest.start -= strlen("0x");
		tk_slice_take_number(&rest, &place.address);
	} else if (tk_slice_starts_with(line, "<")) {
		if (tk_slice_starts_with(line, "<truncated"))
			node->frame =
				tk_profile_synthetic_frame(reader->profile, TK_TRUNCATED_NAME);
		return;
	}
	take_library(&line, &place);
	place.function = line;
	uint64_t offset;
	if (tk_slice_split_last(&line, " + ", &rest) && tk_slice_take_number(&rest, &offset) &&
	    tk_slice_is_empty(rest))
		place.function = line;
	node->frame = tk_macos_frame(reader->profile, &place);
	// The kernel has a thread for each CPU, which runs when there is nothing to run.
	if (in_kernel && (tk_slice_starts_with(place.function, "idle_thread") ||
			  tk_slice_starts_with(place.function, "processor_idle") ||
			  tk_slice_starts_with(place.function, "machine_idle")))
		node->state = TK_IDLE;
}

// Among the stacks are lines without a count: remarks in angle brackets, and for microstackshots
// the process's description.
static struct tokay_error *read_stack_line(struct reader *reader, struct tk_slice line)
{
	struct tk_call_graph_node node = {.frame = TK_NO_FRAME};
	if (!tk_call_graph_take_count(&line, &node)) {
		line = tk_slice_trim(line);
		tk_slice_skip(&line, "*");
		if (tk_slice_is_empty(line))
			tk_call_graph_close(&reader->graph);
		else if (tk_slice_starts_with(line, "User stack:"))
			return tk_error(
				"is a spindump report with separate user and kernel stacks, "
				"as before OS X 10.8, which tokay does not read");
		else if (!reader->microstackshots && *line.start != '<')
			return tk_lines_error(&reader->lines, "a line of a stack has no count");
		return NULL;
	}
	if (reader->chronological)
		node.steps = take_steps(&line);
	bool in_kernel = node.column && reader->lines.text[node.column - 1] == '*';
	read_frame(reader, line, in_kernel, &node);
	return tk_call_graph_add(&reader->graph, &reader->lines, node);
}

static struct tokay_error *read_line(struct reader *reader, struct tk_slice whole)
{
	struct tk_slice line = tk_slice_trim(whole);
	if (tk_slice_skip(&line, "Process:")) {
		read_process(reader, line, false);
	} else if (tk_slice_skip(&line, "Powerstats for:")) {
		read_process(reader, line, true);
	} else if (reader->section == IN_HEADER) {
		read_header_line(reader, line);
	} else if (tk_slice_starts_with(line, "Binary Images:")) {
		tk_call_graph_close(&reader->graph);
		reader->section = IN_IMAGES;
	} else if (tk_slice_starts_with(line, "Thread 0x") ||
		   tk_slice_starts_with(line, "Thread <multiple>")) {
		tk_slice_skip(&line, "Thread ");
		read_thread(reader, line);
	} else if (reader->section == IN_STACKS) {
		return read_stack_line(reader, whole);
	}
	return NULL;
}

// The report ends with a copy of its data in base64, or with tables of disk I/O.
static bool ends_stacks(struct tk_slice line)
{
	return tk_slice_starts_with(line, "Spindump binary format") ||
	       tk_slice_starts_with(line, "IO Size Histogram");
}

static struct tokay_error *read_spindump(struct tk_input *in, struct tk_profile *profile)
{
	TK_AUTO(reader) struct reader reader = {profile, {.in = in}, {.profile = profile}};
	bool ended = false;
	while (!ended && tk_lines_next(&reader.lines) && !reader.lines.unterminated) {
		ended = ends_stacks(tk_lines_slice(&reader.lines));
		TK_TRY(ended ? NULL : read_line(&reader, tk_lines_slice(&reader.lines)));
	}
	profile->timeless = !reader.chronological || !profile->interval_ns;
	if (!ended && reader.section != IN_IMAGES)
		return tk_call_graph_cut(&reader.graph, &reader.lines);
	tk_call_graph_close(&reader.graph);
	if (!profile->stacks.count)
		return tk_error("is a spindump report without stacks as text; on macOS, "
				"spindump -i FILE writes them");
	return NULL;
}

// A crash report has the same first lines, but no steps.
static enum tk_match recognise(const char *head, size_t size)
{
	return strstr(head, "\nReport Version:") && strstr(head, "\nSteps:") ? TK_MATCH_SURE
									     : TK_MATCH_NO;
}

const struct tk_importer tk_import_spindump = {
	.name = "spindump",
	.recognise = recognise,
	.read = read_spindump,
};
