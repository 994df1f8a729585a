// What the WebAssembly engine offers its page.
#include "server/wasm/exports.h"

#include "profile/prepare.h"
#include "report/api/api.h"
#include "store/store.h"

static char *input;
static struct tk_buffer answer;
static struct tk_api *api;

char *tk_wasm_input(size_t size)
{
	free(input);
	answer.size = 0;
	// The two zeros end both parts, even if the page sent only one.
	return input = TK_NEW(char, size + 2);
}

// A page that was exported with only waits opens on them, not on an empty tree.
static uint32_t first_states(const struct tk_profile *profile)
{
	uint32_t states = 0;
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_samples *samples = &profile->threads.items[i].samples;
		for (size_t row = 0; row < samples->count; row++) {
			if (tk_sample_state(samples, row) == TK_RUNNING)
				return 0;
			states |= 1U << tk_sample_state(samples, row);
		}
	}
	return states;
}

int tk_wasm_open(size_t size)
{
	TK_AUTO(free) char *name = TK_TAKE(input);
	size_t skipped = TK_MIN(strlen(name) + 1, size);
	struct tk_profile *profile;
	TK_AUTO(error)
	struct tokay_error *error =
		tk_error_in_file(tk_store_read(name + skipped, size - skipped, &profile), name);
	error = error ? error : tk_profile_prepare(profile, NULL);
	if (error) {
		tk_api_put_refusal(&answer, error->message);
		return TK_API_FAILED;
	}
	api = tk_api_create(&(struct tk_api_options){
		.profiles = {profile},
		.names = {tk_strdup(name)},
		.version = TOKAY_VERSION,
		.first_query = &(struct tk_query){.states = first_states(profile)},
	});
	return TK_API_OK;
}

int tk_wasm_ask(size_t size)
{
	return tk_api_ask(api, input, input + strlen(input) + 1, &answer);
}

const char *tk_wasm_answer(void)
{
	return answer.data;
}

size_t tk_wasm_answer_size(void)
{
	return answer.size;
}
