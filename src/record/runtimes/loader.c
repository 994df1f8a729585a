// Finds the loader for a process, by the names of its binaries.
#include "record/runtimes/loader.h"

#include "base/prefix.h"
#include "base/text.h"
#include "process/seccomp.h"

#define ROW(name) extern const struct tk_agent_loader tk_loader_##name;
#include "loader_table.inc"
#undef ROW

static const struct tk_agent_loader *const loaders[] = {
#define ROW(name) &tk_loader_##name,
#include "loader_table.inc"
#undef ROW
};

struct tokay_error *tk_load_agent(pid_t pid, const struct tk_settings *settings,
				  const struct tk_agent_loader **out)
{
	TK_AUTO(mappings) tk_mapping_list mappings = tk_read_mappings(pid);
	for (size_t i = 0; i < mappings.count; i++) {
		const struct tk_mapping *binary = &mappings.items[i];
		for (size_t k = 0; binary->path && k < TK_COUNT(loaders); k++) {
			*out = loaders[k];
			if (!tk_starts_with(tk_base_name(binary->path),
					    loaders[k]->kind->file_prefix))
				continue;
			if (tk_seccomp_confines_more(pid))
				return tk_error("it has a seccomp filter, which could kill it for "
						"a system call of tokay's agent");
			return loaders[k]->load(pid, &mappings, binary, settings);
		}
	}
	*out = NULL;
	return NULL;
}
