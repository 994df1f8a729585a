// Walks this process's own stack below frames that are deep, odd or hostile.
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>

#include <cmocka.h>

#include "own_process.h"
#include "programs/assembly.h"
#include "unwind/fde.h"

#define FRAME __attribute__((noinline)) static
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

static struct tk_unwind_target *target;
static struct tk_walk walk;
static uint64_t frame_keys[10100];
static size_t depth;
static size_t base_depth; // Of a walk that a test starts directly.
static void (*on_frame)(void);

static void check_runs(const struct tk_regs *regs, uint32_t room)
{
	static struct tk_walk running;
	static uint64_t found[TK_COUNT(frame_keys)];
	size_t count = 0;
	for (tk_walk_start(&running, target, regs); tk_walk_next(&running);) {
		found[count++] = running.frame_key;
		uint32_t more = tk_walk_run(&running, found + count,
					    (uint32_t)TK_MIN((size_t)room, depth - count));
		assert_true(more <= room);
		count += more;
		assert_int_equal(running.frame_key, found[count - 1]);
	}
	assert_int_equal(count, depth);
	assert_memory_equal(found, frame_keys, depth * sizeof *frame_keys);
	assert_int_equal(running.end, walk.end);
}

// The second walk uses the rules that the first has cached, and must find the same.
FRAME void take_stack(void)
{
	ucontext_t context;
	getcontext(&context);
	struct tk_regs regs;
	tk_regs_from_context(&context, &regs);
	for (int round = 0; round < 2; round++) {
		size_t count = 0;
		for (tk_walk_start(&walk, target, &regs); tk_walk_next(&walk); count++) {
			assert_true(count < TK_COUNT(frame_keys));
			assert_true(round == 0 || frame_keys[count] == walk.frame_key);
			frame_keys[count] = walk.frame_key;
			if (on_frame)
				on_frame();
		}
		assert_true(round == 0 || count == depth);
		depth = count;
	}
	check_runs(&regs, 2);
	check_runs(&regs, UINT32_MAX);
}

#define MEASURE_BASE() (take_stack(), base_depth = depth)

static void assert_whole(size_t added_frames)
{
	assert_int_equal(walk.end, TK_WALK_OUTERMOST);
	assert_int_equal(depth, base_depth + added_frames);
}

static void assert_cut_after(size_t frames)
{
	assert_int_not_equal(walk.end, TK_WALK_OUTERMOST);
	assert_int_equal(depth, frames);
}

static void assert_in_function(uint64_t code, const void *function)
{
	struct tk_fde fde;
	assert_true(tk_fde_find(target->find_module(target, code), code, &fde));
	assert_int_equal(fde.start, (uintptr_t)function);
}

FRAME void recurse(int count) // NOLINT(misc-no-recursion)
{
	count > 1 ? recurse(count - 1) : take_stack();
	KEEP(count);
}

FRAME void with_large_frame(void)
{
	char bytes[1 << 20];
	KEEP(bytes);
	take_stack();
	KEEP(bytes);
}

static void S1_deep_recursion_and_large_frames_are_whole(void **state)
{
	MEASURE_BASE();
	recurse(10000);
	assert_whole(10000);
	with_large_frame();
	assert_whole(1);
}

static jmp_buf escape;

FRAME _Noreturn void never_returns(void)
{
	take_stack();
	longjmp(escape, 1);
}

FRAME void ends_in_a_call(void)
{
	KEEP(0);
	never_returns();
}

static void S3_a_last_call_belongs_to_its_own_function(void **state)
{
	MEASURE_BASE();
	if (!setjmp(escape))
		ends_in_a_call();
	assert_whole(2);
	assert_in_function(frame_keys[2], ends_in_a_call);
}

static const uint64_t *junk_values(size_t *count, uint64_t *on_stack)
{
	static uint64_t values[8];
	on_stack[0] = on_stack[1] = (uintptr_t)on_stack;
	uint64_t junk[] = {0,
			   1,
			   UINT64_MAX - 7,
			   0x7f0000000000,
			   (uintptr_t)on_stack,
			   (uintptr_t)frame_keys,
			   (uintptr_t)recurse,
			   (uintptr_t)recurse + 1};
	*count = TK_COUNT(values);
	return memcpy(values, junk, sizeof values);
}

static void S5_junk_makes_neither_a_caller_nor_a_root(void **state)
{
	MEASURE_BASE();
	uint64_t on_stack[2];
	size_t count;
	for (const uint64_t *junk = junk_values(&count, on_stack); count--; junk++) {
		no_table(take_stack, *junk);
		assert_whole(1);
		assert_false(walk.guessed);
		inscrutable(take_stack, *junk);
		assert_cut_after(2);
		wrong_table(take_stack, *junk);
		assert_cut_after(2);
	}
}

FRAME void with_frame_pointer(void)
{
	inscrutable(take_stack, (uintptr_t)__builtin_frame_address(0));
	KEEP(0);
}

static void S5_a_frame_pointer_is_followed_only_if_it_is_the_frames_own(void **state)
{
	MEASURE_BASE();
	inscrutable_with_frame_pointer(take_stack, 0);
	assert_whole(1);
	assert_true(walk.guessed);
	with_frame_pointer();
	assert_cut_after(2);
}

static void S5_tables_that_loop_end_the_walk(void **state)
{
	circular_table(take_stack, 0);
	assert_cut_after(2);
	endless_table(take_stack, 0);
	assert_cut_after(2);
}

FRAME void clobber_r12(void)
{
	__asm__ volatile("xor %%r12d, %%r12d" ::: "r12");
	recurse(3);
	KEEP(0);
}

FRAME void realign_again(void)
{
	realigned_from_r12(clobber_r12, 0);
	KEEP(0);
}

static void S5_a_register_saved_far_below_is_found(void **state)
{
	MEASURE_BASE();
	realigned_from_r12(realign_again, 0);
	assert_whole(7);
}

static int foreign_frames;

static void take_over(void)
{
	if (!walk.foreign)
		return;
	foreign_frames++;
	const uint64_t *frame = (const uint64_t *)walk.here.fp;
	tk_walk_resume(&walk, frame[1], walk.here.fp + 16, frame[0]);
}

static void another_walker_can_take_over_generated_code(void **state)
{
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(page, generated_start, (uintptr_t)generated_end - (uintptr_t)generated_start);
	assert_int_equal(mprotect(page, 4096, PROT_READ | PROT_EXEC), 0);
	void (*generated)(void (*)(void)) = page;

	MEASURE_BASE();
	generated(take_stack);
	assert_whole(1);
	assert_true(walk.guessed);

	on_frame = take_over;
	generated(take_stack);
	on_frame = NULL;
	assert_whole(1);
	assert_false(walk.guessed);
	assert_int_equal(foreign_frames, 2);
	munmap(page, 4096);
}

enum {
	PAINT = 0xa5
};
static size_t stack_used;

FRAME void measure_stack_use(void)
{
	static ucontext_t context;
	static struct tk_regs regs;
	getcontext(&context);
	tk_regs_from_context(&context, &regs);
	memset(target->cache, 0, sizeof *target->cache);
	volatile uint8_t *sp = (uint8_t *)regs.value[TK_REG_SP];
	for (int i = 1; i <= 8192; i++)
		sp[-i] = PAINT;
	for (tk_walk_start(&walk, target, &regs); tk_walk_next(&walk);)
		continue;
	for (size_t i = 1; i <= 8192; i++)
		stack_used = sp[-i] != PAINT && i > stack_used ? i : stack_used;
}

FRAME void measure_below_realigned(void)
{
	no_table(measure_stack_use, 0);
	KEEP(0);
}

FRAME void measure_below_frame_pointer(void)
{
	inscrutable(measure_stack_use, (uintptr_t)__builtin_frame_address(0));
	KEEP(0);
}

static void a_walk_needs_under_3_kb_of_stack(void **state)
{
	realigned_from_r12(measure_below_realigned, 0);
	endless_table(measure_stack_use, 0);
	measure_below_frame_pointer();
	print_message("%zu bytes\n", stack_used);
	assert_in_range(stack_used, 500, 3000);
}

static struct tk_rule_cache contended;
static uint64_t rivals[6];

// Returns how many rules it read that were not their key's.
static void *contend(void *unused)
{
	uintptr_t wrong = 0;
	for (unsigned i = 0; i < 2000000; i++) {
		unsigned write = i % TK_COUNT(rivals);
		unsigned read = i / 7 % TK_COUNT(rivals);
		tk_rule_cache_put(&contended, rivals[write], tk_rule(TK_RULE_FROM_SP, write, 1, 0));
		uint64_t rule = tk_rule_cache_get(&contended, rivals[read]);
		wrong += rule && rule != tk_rule(TK_RULE_FROM_SP, read, 1, 0);
	}
	return (void *)wrong;
}

static void torn_cache_entries_are_never_believed(void **state)
{
	uint64_t key = 1;
	for (size_t i = 0; i < TK_COUNT(rivals); key++)
		if (tk_rule_set(&contended, key) == tk_rule_set(&contended, 1))
			rivals[i++] = key;

	// What a handler sees if it interrupts a write.
	tk_rule_cache_put(&contended, 1, tk_rule(TK_RULE_FROM_SP, 0, 1, 0));
	tk_rule_set(&contended, 1)[0] = tk_rule(TK_RULE_FROM_SP, 1, 1, 0);
	assert_int_equal(tk_rule_cache_get(&contended, 1), 0);

	pthread_t thread;
	void *wrong;
	assert_int_equal(pthread_create(&thread, NULL, contend, NULL), 0);
	assert_null(contend(NULL));
	pthread_join(thread, &wrong);
	assert_null(wrong);
}

int main(void)
{
	target = own_process_scan();
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(S1_deep_recursion_and_large_frames_are_whole),
		cmocka_unit_test(S3_a_last_call_belongs_to_its_own_function),
		cmocka_unit_test(S5_junk_makes_neither_a_caller_nor_a_root),
		cmocka_unit_test(S5_a_frame_pointer_is_followed_only_if_it_is_the_frames_own),
		cmocka_unit_test(S5_tables_that_loop_end_the_walk),
		cmocka_unit_test(S5_a_register_saved_far_below_is_found),
		cmocka_unit_test(another_walker_can_take_over_generated_code),
		cmocka_unit_test(a_walk_needs_under_3_kb_of_stack),
		cmocka_unit_test(torn_cache_entries_are_never_believed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
