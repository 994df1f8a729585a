// write_manual FOLDER: the build runs this to make tokay's man pages.
#include <stdio.h>

#include "cli/dispatch.h"
#include "cli/manual.h"

static bool write_page(const char *folder, const struct tk_command *command)
{
	TK_AUTO(buffer) struct tk_buffer page = {0};
	tk_put_manual(&page, command);
	TK_AUTO(free)
	char *path = tk_format("%s/tokay%s%s.1", folder, command ? "-" : "",
			       command ? command->name : "");
	FILE *file = fopen(path, "w");
	bool written = file && fputs(tk_buffer_string(&page), file) >= 0;
	if ((file && fclose(file)) || !written) {
		perror(path);
		return false;
	}
	return true;
}

int main(int argc, char **argv)
{
	bool written = argc == 2 && write_page(argv[1], NULL);
	for (const struct tk_command *const *at = tk_commands; written && *at; at++)
		written = write_page(argv[1], *at);
	return !written;
}
