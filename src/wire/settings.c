// Carries the recorder's settings through exec, in the environment.
#include "wire/settings.h"

#include <elf.h>
#include <string.h>

#define PRELOAD "LD_PRELOAD="
#define SETTINGS "TOKAY_AGENT="

static const char hex_digits[] = "0123456789abcdef";

// The length of the settings as text, which leaves out the unused end of the path.
static size_t encoded_bytes(const struct tk_settings *settings)
{
	return offsetof(struct tk_settings, socket_path) + strlen(settings->socket_path);
}

void tk_settings_encode(const struct tk_settings *settings, char *text)
{
	for (size_t i = 0; i < encoded_bytes(settings); i++) {
		uint8_t byte = ((const uint8_t *)settings)[i];
		*text++ = hex_digits[byte >> 4];
		*text++ = hex_digits[byte & 15];
	}
	*text = 0;
}

static size_t count_variables(char *const *envp)
{
	size_t count = 0;
	while (envp && envp[count])
		count++;
	return count;
}

static const char *value_of(const char *variable, const char *prefix)
{
	return strncmp(variable, prefix, strlen(prefix)) ? NULL : variable + strlen(prefix);
}

static char **find_last(char *const *envp, const char *prefix)
{
	for (size_t i = count_variables(envp); i--;)
		if (value_of(envp[i], prefix))
			return (char **)&envp[i];
	return NULL;
}

static const char *last_value(char *const *envp, const char *prefix)
{
	char **place = find_last(envp, prefix);
	return place ? value_of(*place, prefix) : NULL;
}

size_t tk_settings_room(char *const *envp, const char *agent_path)
{
	if (last_value(envp, SETTINGS))
		return 0;
	const char *preload = last_value(envp, PRELOAD);
	size_t text = sizeof PRELOAD + strlen(agent_path) + 1 + (preload ? strlen(preload) : 0) +
		      sizeof SETTINGS + 2 * sizeof(struct tk_settings);
	return count_variables(envp) + TK_ADDED_VARIABLES + 1 + text / sizeof(char *) + 1;
}

char **tk_settings_inject(char *const *envp, const char *agent_path,
			  const struct tk_settings *settings, char **room)
{
	size_t count = count_variables(envp);
	for (size_t i = 0; i < count; i++)
		room[i] = envp[i];
	char *text = (char *)&room[count + TK_ADDED_VARIABLES + 1];

	room[count++] = text;
	text = stpcpy(stpcpy(text, PRELOAD), agent_path);
	const char *preload = last_value(envp, PRELOAD);
	if (preload)
		text = stpcpy(stpcpy(text, ":"), preload);

	room[count++] = ++text;
	tk_settings_encode(settings, stpcpy(text, SETTINGS));
	room[count] = NULL;
	return room;
}

bool tk_settings_decode(const char *text, struct tk_settings *out)
{
	*out = (struct tk_settings){0};
	size_t length = strlen(text);
	if (length >= 2 * sizeof *out || strspn(text, hex_digits) != length)
		return false;
	for (size_t i = 0; i < length; i++) {
		uint8_t *byte = (uint8_t *)out + i / 2;
		*byte = (uint8_t)(*byte << 4 | (strchr(hex_digits, text[i]) - hex_digits));
	}
	out->socket_path[TK_SOCKET_PATH_BYTES - 1] = 0;
	return out->socket_path[0] && out->tick_period_ns;
}

static void remove_variable(char **place)
{
	while ((place[0] = place[1]))
		place++;
}

bool tk_settings_extract(char **envp, struct tk_settings *out)
{
	char **settings = find_last(envp, SETTINGS);
	if (!settings || !tk_settings_decode(value_of(*settings, SETTINGS), out))
		return false;
	remove_variable(settings);

	char **preload = find_last(envp, PRELOAD);
	if (!preload)
		return true;
	char *added = *preload, *programs_own = strchr(added, ':');
	remove_variable(preload);
	size_t count = count_variables(envp);
	if (programs_own && !find_last(envp, PRELOAD)) {
		// A shell on the way has kept only one of the two.
		const size_t length = sizeof PRELOAD - 1;
		envp[count] = memcpy(programs_own + 1 - length, PRELOAD, length);
	} else {
		// Some runtimes find the auxiliary vector just past the environment's end, so the
		// two freed words become an entry of it that means nothing.
		envp[count + 1] = (char *)AT_IGNORE;
	}
	return true;
}
