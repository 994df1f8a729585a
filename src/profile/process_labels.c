// Labels each process with what tells it apart from others that run the same program.
#include "profile/process_labels.h"

#include "base/glob.h"
#include "base/map.h"
#include "base/prefix.h"
#include "base/text.h"

enum {
	LONGEST_ARGUMENT = 60,
};

struct words {
	char *text;
	TK_ARRAY(const char *) list;
};

static void tk_auto_words(struct words *words)
{
	free(words->text);
	free(words->list.items);
}

// Undoes the quoting of a recorded command: single quotes, and backslashes outside them.
static struct words split_command(const char *command)
{
	struct words words = {tk_strdup(command)};
	char *to = words.text;
	for (const char *at = command + strspn(command, " "); *at; at += strspn(at, " ")) {
		TK_PUSH(words.list, to);
		for (bool quoted = false; *at && (quoted || *at != ' '); at++) {
			if (*at == '\'') {
				quoted = !quoted;
				continue;
			}
			at += *at == '\\' && !quoted && at[1];
			*to++ = *at;
		}
		*to++ = '\0';
	}
	return words;
}

static bool fits_any(const char *const *globs, const char *word)
{
	for (; *globs; globs++)
		if (tk_glob_matches(*globs, word))
			return true;
	return false;
}

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char *value_of(const struct words *words, const char *option)
{
	for (size_t i = 1; i + 1 < words->list.count; i++)
		if (!strcmp(words->list.items[i], option))
			return words->list.items[i + 1];
	return NULL;
}

// The index of the first argument from `from` on that is neither an option nor the value of one of
// `with_values`; the count if there is none.
static size_t first_operand(const struct words *words, size_t from, const char *const *with_values)
{
	while (from < words->list.count && *words->list.items[from] == '-')
		from += 1 + fits_any(with_values, words->list.items[from]);
	return TK_MIN(from, words->list.count);
}

static const char *word_at(const struct words *words, size_t index)
{
	return index < words->list.count ? words->list.items[index] : NULL;
}

static const char *output_file(const struct words *words)
{
	return value_of(words, "-o");
}

static const char *source_file(const struct words *words)
{
	const char *const *sources =
		LIST("*.c", "*.cc", "*.cpp", "*.cxx", "*.c++", "*.C", "*.m", "*.mm", "*.i", "*.ii",
		     "*.s", "*.S", "*.cu", "*.f", "*.F", "*.f9?", "*.F9?", "*.adb", "*.d", "*.go",
		     "*.rs", "*.java");
	const char *const *with_values = LIST("-o", "-MF", "-MT", "-MQ", "-MD", "-MMD", "-include",
					      "-dumpbase*", "-dependency-file");
	const char *crate = value_of(words, "--crate-name");
	for (size_t at = 0; !crate && at < words->list.count;) {
		at = first_operand(words, at + 1, with_values);
		if (word_at(words, at) && fits_any(sources, word_at(words, at)))
			return word_at(words, at);
	}
	return crate ? crate : output_file(words);
}

// The main class, or the value of -jar or --module.
static const char *java_program(const struct words *words)
{
	return word_at(words, first_operand(words, 1,
					    LIST("-cp", "-classpath", "--class-path", "-p",
						 "--module-path", "--upgrade-module-path",
						 "--add-modules", "--add-opens", "--add-exports",
						 "--add-reads", "--patch-module", "--source")));
}

// The script, the module after -m, or the code after -c or -e.
static const char *script(const struct words *words)
{
	return word_at(words, first_operand(words, 1,
					    LIST("-X", "-W", "-o", "-r", "--require", "--import",
						 "--loader", "--env-file")));
}

static bool is_compiler(const char *program)
{
	return fits_any(LIST("cc1*", "f951", "gnat1", "cc", "c++", "*gcc", "*gcc-*", "*g++",
			     "*g++-*", "clang*", "*gfortran*", "nvcc", "rustc", "javac", "ccache",
			     "sccache"),
			program);
}

static const char *telling_argument(const char *program, const struct words *words)
{
	if (is_compiler(program))
		return source_file(words);
	if (fits_any(LIST("as", "*-as", "ld", "*-ld", "ld.*", "collect2", "lto1", "mold"), program))
		return output_file(words);
	if (!strcmp(program, "java"))
		return java_program(words);
	if (fits_any(LIST("python*", "pypy*", "node", "nodejs", "ruby*", "perl*", "php", "php?.*",
			  "lua*", "tclsh*", "Rscript", "sh", "bash", "dash", "zsh"),
		     program))
		return script(words);
	return NULL;
}

// A path gives its base name, and code the start of its first line.
static tk_string_id join(struct tk_profile *profile, const char *name, const char *argument)
{
	const char *base = tk_base_name(argument);
	bool is_path = *argument != '-' && (!strchr(argument, ' ') || is_compiler(name));
	argument = is_path && *base ? base : argument;
	const char *line_end = argument + strcspn(argument, "\n"), *end = argument;
	for (size_t count = 0; end < line_end && count < LONGEST_ARGUMENT; count++)
		tk_utf8_next(&end, line_end);
	TK_AUTO(free)
	char *label =
		tk_format("%s %.*s%s", name, (int)(end - argument), argument, *end ? "…" : "");
	return tk_intern(profile, label);
}

// The processes with one name.
struct namesakes {
	uint32_t first;
	size_t shared_bytes; // The length of their commands' common prefix.
	bool differ;
};

// The first argument that is not common to all. A switch says little alone, so what follows it is
// added: "-c 4", but "--type=renderer".
static const char *differing_arguments(struct tk_buffer *out, const struct words *words,
				       const char *command, size_t shared_bytes)
{
	TK_AUTO(free) char *shared = tk_strndup(command, shared_bytes);
	TK_AUTO(words) struct words common = split_command(shared);
	size_t at = common.list.count;
	if (at && strcmp(common.list.items[at - 1], words->list.items[at - 1]) != 0)
		at--;
	for (at = TK_MAX(at, (size_t)1); at < words->list.count; at++) {
		const char *word = words->list.items[at];
		tk_buffer_printf(out, "%s%s", out->size ? " " : "",
				 out->size ? tk_base_name(word) : word);
		if (*word != '-' || strchr(word, '='))
			break;
	}
	return tk_buffer_string(out);
}

// `own_name` is the one that it gave its main thread, if any.
static tk_string_id label_of(struct tk_profile *profile, const struct tk_process *process,
			     tk_string_id own_name, const struct namesakes *namesakes)
{
	if (process->title.i)
		return process->title;
	const char *name = tk_string(profile, process->name);
	const char *command = tk_string(profile, process->command);
	TK_AUTO(words) struct words words = split_command(command);
	TK_AUTO(buffer) struct tk_buffer arguments = {0};
	const char *argument = telling_argument(name, &words);
	if (!argument && own_name.i && namesakes->first != TK_NONE)
		argument = tk_string(profile, own_name);
	if (!argument && namesakes->differ)
		argument =
			differing_arguments(&arguments, &words, command, namesakes->shared_bytes);
	return argument && *argument && *name ? join(profile, name, argument) : (tk_string_id){0};
}

static void compare_command(const struct tk_profile *profile, struct namesakes *namesakes,
			    uint32_t first, const struct tk_process *process)
{
	const char *a = tk_string(profile, profile->processes.items[first].command);
	const char *b = tk_string(profile, process->command);
	size_t most = namesakes->first == TK_NONE ? SIZE_MAX : namesakes->shared_bytes, shared = 0;
	while (shared < most && a[shared] && a[shared] == b[shared])
		shared++;
	*namesakes = (struct namesakes){first, shared, namesakes->differ || a != b};
}

void tk_profile_label_processes(struct tk_profile *profile)
{
	size_t count = profile->processes.count;
	TK_AUTO(free) tk_string_id *own_names = TK_NEW(tk_string_id, count);
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_thread *thread = &profile->threads.items[i];
		const char *program =
			tk_string(profile, profile->processes.items[thread->process].name);
		if (thread->main && thread->earlier_names.i &&
		    !tk_starts_with(program, tk_string(profile, thread->name)))
			own_names[thread->process] = thread->name;
	}

	TK_AUTO(map) struct tk_map first_with_name = {0};
	TK_AUTO(free) struct namesakes *groups = TK_NEW(struct namesakes, count);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t *first = tk_map_slot(&first_with_name, profile->processes.items[i].name.i);
		groups[i].first = TK_NONE;
		if (*first == TK_NONE)
			*first = i;
		else
			compare_command(profile, &groups[*first], *first,
					&profile->processes.items[i]);
	}
	for (uint32_t i = 0; i < count; i++) {
		struct tk_process *process = &profile->processes.items[i];
		process->label = label_of(profile, process, own_names[i],
					  &groups[tk_map_get(&first_with_name, process->name.i)]);
	}
}
