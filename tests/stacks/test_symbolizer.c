// The symbolizer, on copies of this test's own binary that are deleted, cut and overwritten under
// it.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "stacks/symbolizer.h"
#include "symbols/binary.h"
#include "symbols/elf_file.h"

struct rig {
	struct tk_profile *profile;
	struct tk_symbolizer *symbolizer;
	char path[32];
	int fd;
	int links;
	struct tk_elf_file *self;
	const char *image;
	size_t size;
};

static __attribute__((noinline, used)) int first_target(int value)
{
	return value * 7;
}

static __attribute__((noinline, used)) int second_target(int value)
{
	return value * 11 + 3;
}

static uint64_t address_of(int (*function)(int))
{
	return (uintptr_t)function - _r_debug.r_map->l_addr;
}

static void restore(const struct rig *rig)
{
	assert_int_equal(pwrite(rig->fd, rig->image, rig->size, 0), rig->size);
}

static int set_up(void **state)
{
	struct rig *rig = *state = TK_NEW(struct rig, 1);
	*rig = (struct rig){tk_profile_create(), tk_symbolizer_create(NULL),
			    "/tmp/tokay-symbolizer-XXXXXX"};
	rig->self = tk_elf_file_open("/proc/self/exe");
	rig->image = elf_rawfile(rig->self->elf, &rig->size);
	rig->fd = mkstemp(rig->path);
	restore(rig);
	return 0;
}

static int tear_down(void **state)
{
	struct rig *rig = *state;
	tk_symbolizer_destroy(rig->symbolizer);
	tk_profile_destroy(rig->profile);
	tk_elf_file_destroy(rig->self);
	while (rig->links--) {
		TK_AUTO(free) char *link = tk_format("%s.%d", rig->path, rig->links);
		unlink(link);
	}
	unlink(rig->path);
	close(rig->fd);
	free(rig);
	return 0;
}

static tk_library_id add_library(struct rig *rig, const char *build_id, int fd)
{
	// Each has a name of its own, so that it is a library of its own.
	TK_AUTO(free) char *link = tk_format("%s.%d", rig->path, rig->links++);
	assert_int_equal(symlink(rig->path, link), 0);
	TK_AUTO(binary_file) struct tk_binary_file *file = tk_binary_file_adopt(dup(fd));
	return tk_symbolizer_add_library(rig->symbolizer, rig->profile, link, build_id, file);
}

// Empty if the symbolizer has no answer.
static const char *name_at(struct rig *rig, tk_library_id library, uint64_t address)
{
	struct tk_profile *profile = rig->profile;
	size_t namings = profile->namings.count;
	tk_frames_add(&profile->frames, tk_frame_at(library, address));
	tk_symbolizer_collect(rig->symbolizer, profile, true);
	if (profile->namings.count == namings)
		return "";
	const struct tk_func *func =
		tk_func(profile, tk_frame(profile, profile->namings.items[namings].named)->func);
	return func->flags & TK_FUNC_UNNAMED ? "" : tk_string(profile, func->name);
}

// Makes the copy another build, in which the second target has another name.
static void overwrite(const struct rig *rig, bool new_build_id)
{
	TK_AUTO(free) char *image = memcpy(tk_alloc(rig->size, 1), rig->image, rig->size);
	for (char *at = image;
	     (at = memmem(at, rig->size - (size_t)(at - image), "second_target", 13));)
		*at = 'X';
	const uint8_t *note_end =
		tk_elf_section_bytes(tk_elf_section(rig->self, ".note.gnu.build-id")).end;
	image[(const char *)note_end - rig->image - 1] ^= new_build_id;
	assert_int_equal(pwrite(rig->fd, image, rig->size, 0), rig->size);
	// As if time had passed: a file's clock may tick only every few milliseconds.
	assert_int_equal(futimens(rig->fd, (struct timespec[]){{.tv_sec = 1}, {.tv_sec = 1}}), 0);
}

static void a_deleted_and_replaced_binary_keeps_its_names(void **state)
{
	struct rig *rig = *state;
	tk_library_id library = add_library(rig, rig->self->build_id, rig->fd);
	unlink(rig->path);
	close(rig->fd);
	rig->fd = open(rig->path, O_RDWR | O_CREAT | O_EXCL, 0600);
	overwrite(rig, true);
	assert_string_equal(name_at(rig, library, address_of(second_target)), "second_target");
	assert_int_equal(rig->profile->warnings.count, 0);
}

static void a_binary_overwritten_in_place_never_gives_the_new_names(void **state)
{
	struct rig *rig = *state;
	tk_library_id read = add_library(rig, rig->self->build_id, rig->fd);
	tk_library_id unread = add_library(rig, rig->self->build_id, rig->fd);
	assert_string_equal(name_at(rig, read, address_of(first_target)), "first_target");
	overwrite(rig, true);
	assert_string_equal(name_at(rig, read, address_of(second_target)), "");
	assert_string_equal(name_at(rig, unread, address_of(second_target)), "");
	assert_non_null(
		strstr(tk_string(rig->profile, rig->profile->warnings.items[0]), "changed"));
}

static void the_same_without_a_build_id(void **state)
{
	struct rig *rig = *state;
	tk_library_id read = add_library(rig, "", rig->fd), unread = add_library(rig, "", rig->fd);
	assert_string_equal(name_at(rig, read, address_of(first_target)), "first_target");
	overwrite(rig, false);
	assert_string_equal(name_at(rig, read, address_of(second_target)), "");
	assert_string_equal(name_at(rig, unread, address_of(second_target)), "");
}

static void a_touched_binary_keeps_its_names(void **state)
{
	struct rig *rig = *state;
	tk_library_id library = add_library(rig, rig->self->build_id, rig->fd);
	assert_string_equal(name_at(rig, library, address_of(first_target)), "first_target");
	assert_int_equal(futimens(rig->fd, (struct timespec[]){{.tv_sec = 1}, {.tv_sec = 1}}), 0);
	assert_string_equal(name_at(rig, library, address_of(second_target)), "second_target");
}

static void a_binary_cut_in_mid_read_is_no_crash(void **state)
{
	struct rig *rig = *state;
	TK_AUTO(symbol_search) struct tk_symbol_search *search = tk_symbol_search_create(NULL);
	for (size_t sixteenths = 0; sixteenths < 16; sixteenths++) {
		restore(rig);
		TK_AUTO(binary)
		struct tk_binary *binary = tk_binary_open(search, rig->path, "", rig->fd);
		assert_int_equal(ftruncate(rig->fd, (off_t)(rig->size * sixteenths / 16)), 0);
		for (uint64_t address = 0; address < 0x20000; address += 61)
			tk_binary_resolve(binary, address);
		assert_true(tk_binary_changed(binary));
	}
}

static size_t count_descriptors(void)
{
	glob_t found;
	assert_int_equal(glob("/proc/self/fd/*", 0, NULL, &found), 0);
	size_t count = found.gl_pathc;
	globfree(&found);
	return count;
}

static void descriptors_are_bounded_and_old_libraries_are_still_named(void **state)
{
	struct rig *rig = *state;
	for (int i = 0; i < 1000; i++) {
		tk_library_id library = add_library(rig, i % 2 ? rig->self->build_id : "", rig->fd);
		if (i % 5 == 0)
			assert_string_equal(name_at(rig, library, address_of(first_target)),
					    "first_target");
	}
	assert_in_range(count_descriptors(), 0, 300);
	for (uint32_t old = 0; old < 4; old++)
		assert_string_equal(name_at(rig, (tk_library_id){old}, address_of(second_target)),
				    "second_target");
}

static void the_vdso_is_named_from_a_memfd(void **state)
{
	struct rig *rig = *state;
	void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
	const char *entry = vdso ? dlsym(vdso, "__vdso_clock_gettime") : NULL;
	if (!entry)
		skip();
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	TK_AUTO(close) int fd = memfd_create("vdso", MFD_CLOEXEC);
	assert_int_equal(write(fd, header, size), size);
	assert_string_equal(
		name_at(rig, add_library(rig, "", fd), (uint64_t)(entry - (const char *)header)),
		"__vdso_clock_gettime");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		// First, since cmocka takes SIGBUS back after the test that installs the guard.
		TEST(a_binary_cut_in_mid_read_is_no_crash),
		TEST(a_deleted_and_replaced_binary_keeps_its_names),
		TEST(a_binary_overwritten_in_place_never_gives_the_new_names),
		TEST(the_same_without_a_build_id),
		TEST(a_touched_binary_keeps_its_names),
		TEST(descriptors_are_bounded_and_old_libraries_are_still_named),
		TEST(the_vdso_is_named_from_a_memfd),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
