// Reads jitdump files and perf maps.
#include "formats/perf_data/jit.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/map.h"
#include "base/prefix.h"
#include "base/text.h"
#include "wire/perf_map.h"

enum {
	JITDUMP_MAGIC = 0x4a695444,
	JITDUMP_ARCH_TIMESTAMP = 1, // Its times are counts of cycles.
	JIT_CODE_LOAD = 0,
	JIT_CODE_MOVE = 1,
	MAX_ANCESTORS = 16,
};

struct jitdump_header {
	uint32_t magic, version, size, machine, unused, pid;
	uint64_t time_ns, flags;
};

struct jitdump_record {
	uint32_t type, size;
	uint64_t time_ns;
};

struct code {
	int64_t time_ns; // When it was generated, or TK_NO_TIME.
	uint64_t start;
	uint64_t end;
	const char *name;
};

struct tk_perfdata_jit {
	pid_t pid;
	struct tk_perfdata_jit *parent;
	char *dump_path;
	bool same_clock;
	bool is_python;

	struct tk_jit_map *map; // NULL until the files have been read.
	TK_ARRAY(struct code) frame_keys;
	size_t added; // How many of those are in the map.
	struct tk_arena names;
};

struct tk_perfdata_jit *tk_perfdata_jit_create(pid_t pid, struct tk_perfdata_jit *parent)
{
	struct tk_perfdata_jit *jit = TK_NEW(struct tk_perfdata_jit, 1);
	*jit = (struct tk_perfdata_jit){.pid = pid, .parent = parent};
	return jit;
}

void tk_perfdata_jit_destroy(struct tk_perfdata_jit *jit)
{
	if (!jit)
		return;
	tk_jit_map_destroy(jit->map);
	tk_arena_release(&jit->names);
	free(jit->frame_keys.items);
	free(jit->dump_path);
	free(jit);
}

bool tk_is_jitdump_path(const char *path)
{
	const char *pid = tk_after_prefix(tk_base_name(path), "jit-");
	return pid && !strcmp(pid + strspn(pid, "0123456789-"), ".dump");
}

void tk_perfdata_jit_set_dump(struct tk_perfdata_jit *jit, const char *path, bool same_clock)
{
	if (jit->dump_path)
		return;
	jit->dump_path = tk_strdup(path);
	jit->same_clock = same_clock;
	tk_jit_map_destroy(TK_TAKE(jit->map));
	jit->frame_keys.count = jit->added = 0;
}

// Anyone can write to /tmp, so the file must be this user's or root's. Root takes anyone's.
static FILE *open_trusted(const char *path)
{
	struct stat status;
	bool trusted = !stat(path, &status) && S_ISREG(status.st_mode) &&
		       (!status.st_uid || !geteuid() || status.st_uid == geteuid());
	return trusted ? fopen(path, "re") : NULL;
}

static void add_code(struct tk_perfdata_jit *jit, int64_t time_ns, uint64_t start, uint64_t end,
		     const char *name)
{
	jit->is_python |= tk_starts_with(name, "py::");
	TK_PUSH(jit->frame_keys,
		{time_ns, start, end, tk_arena_strndup(&jit->names, name, strlen(name))});
}

// A load has a pid and a tid, the code's address twice, its size, its number, and then its name. A
// move has the same, with the old address between the two new ones, and no name.
static void read_dump_record(struct tk_perfdata_jit *jit, uint32_t type, int64_t time_ns,
			     struct tk_cursor in, struct tk_map *by_number)
{
	tk_cursor_bytes(&in, type == JIT_CODE_MOVE ? 24 : 16);
	uint64_t start = tk_cursor_u64(&in), size = tk_cursor_u64(&in), number = tk_cursor_u64(&in);
	if (in.failed)
		return;
	uint32_t *row = tk_map_slot(by_number, number);
	if (type == JIT_CODE_MOVE && *row == TK_NONE)
		return;
	add_code(jit, time_ns, start, start + size,
		 type == JIT_CODE_MOVE ? jit->frame_keys.items[*row].name : (const char *)in.at);
	*row = (uint32_t)jit->frame_keys.count - 1;
}

static void read_dump(struct tk_perfdata_jit *jit, FILE *file)
{
	struct jitdump_header header;
	if (!fread(&header, sizeof header, 1, file) || header.magic != JITDUMP_MAGIC ||
	    fseek(file, header.size, SEEK_SET))
		return;
	bool timed = jit->same_clock && !(header.flags & JITDUMP_ARCH_TIMESTAMP);
	TK_AUTO(map) struct tk_map by_number = {0};
	for (struct jitdump_record record;
	     fread(&record, sizeof record, 1, file) && record.size >= sizeof record;) {
		char body[TK_CODE_LINE_BYTES +
			  1]; // The machine code, which comes last, is not needed.
		size_t size = record.size - sizeof record, wanted = TK_MIN(size, sizeof body - 1);
		if (fread(body, 1, wanted, file) < wanted ||
		    (size > wanted && fseek(file, (long)(size - wanted), SEEK_CUR)))
			return;
		body[wanted] = 0;
		if (record.type == JIT_CODE_LOAD || record.type == JIT_CODE_MOVE)
			read_dump_record(jit, record.type,
					 timed ? (int64_t)record.time_ns : TK_NO_TIME,
					 tk_cursor_over(body, wanted), &by_number);
	}
}

static void read_perf_map(struct tk_perfdata_jit *jit, FILE *file)
{
	TK_AUTO(free) char *line = NULL;
	for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
		line[TK_MIN(strcspn(line, "\r\n"), (size_t)TK_CODE_LINE_BYTES)] = 0;
		uint64_t start, end;
		const char *name = tk_perf_map_parse(line, &start, &end);
		if (name)
			add_code(jit, TK_NO_TIME, start, end, name);
	}
}

static void read_files(struct tk_perfdata_jit *jit)
{
	jit->map = tk_jit_map_create();
	TK_AUTO(free) char *map_path = tk_format("/tmp/perf-%d.map", jit->pid);
	FILE *dump = jit->dump_path ? open_trusted(jit->dump_path) : NULL;
	FILE *file = dump ? dump : open_trusted(map_path);
	if (!file)
		return;
	(dump ? read_dump : read_perf_map)(jit, file);
	fclose(file);
}

// Code with no time may have replaced what it overlaps at any moment, so neither has a name.
static void catch_up(struct tk_perfdata_jit *jit, int64_t time_ns)
{
	if (!jit->map)
		read_files(jit);
	for (; jit->added < jit->frame_keys.count &&
	       jit->frame_keys.items[jit->added].time_ns <= time_ns;
	     jit->added++) {
		const struct code *code = &jit->frame_keys.items[jit->added];
		if (code->start < code->end)
			tk_jit_map_add(jit->map, code->start, code->end, code->name,
				       (struct tk_arrival){INT64_MIN, code->time_ns == TK_NO_TIME
									      ? INT64_MAX
									      : INT64_MIN});
	}
}

tk_frame_id tk_perfdata_jit_frame(struct tk_perfdata_jit *jit, struct tk_profile *profile,
				  uint64_t address, int64_t time_ns)
{
	// A child that generates nothing itself still runs what its parent had generated.
	struct tk_perfdata_jit *owner = jit;
	for (int depth = 0;; depth++, owner = owner->parent) {
		catch_up(owner, time_ns);
		jit->is_python |= owner->is_python;
		tk_frame_id frame = tk_jit_map_frame(owner->map, profile, address, time_ns);
		if (frame.i != TK_NONE || !owner->parent || depth == MAX_ANCESTORS)
			return frame;
	}
}

bool tk_perfdata_jit_is_python(const struct tk_perfdata_jit *jit)
{
	return jit->is_python;
}
