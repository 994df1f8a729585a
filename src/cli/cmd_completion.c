// tokay completion: a script for each shell, which asks tokay itself what may come next.
#include "base/nearest.h"
#include "cli/command.h"
#include "cli/completion.h"

static const char bash[] = "_tokay() {\n"
			   "	local words=() places=() i line cut\n"
			   "	# bash parts words at = and at the colon.\n"
			   "	for ((i = 1; i <= COMP_CWORD; i++)); do\n"
			   "		if ((i > 1)) && [[ ${COMP_WORDS[i]} == [=:] || "
			   "${COMP_WORDS[i - 1]} == [=:] ]]; then\n"
			   "			words[-1]+=${COMP_WORDS[i]}\n"
			   "		else\n"
			   "			words+=(\"${COMP_WORDS[i]}\") places+=(\"$i\")\n"
			   "		fi\n"
			   "	done\n"
			   "	cut=${words[-1]%\"${words[-1]##*[=:]}\"}\n"
			   "	COMPREPLY=()\n"
			   "	while IFS=$'\\t' read -r line _; do\n"
			   "		case $line in\n"
			   "		:files) compopt -o default ;;\n"
			   "		:command*)\n"
			   "			if declare -F _command_offset >/dev/null; then\n"
			   "				_command_offset \"${places[${line#* }]}\"\n"
			   "			else\n"
			   "				compopt -o default\n"
			   "			fi\n"
			   "			;;\n"
			   "		*) COMPREPLY+=(\"${line#\"$cut\"}\") ;;\n"
			   "		esac\n"
			   "	done < <(tokay completion --words -- \"${words[@]}\")\n"
			   "}\n"
			   "complete -F _tokay tokay\n";

static const char zsh[] =
	"#compdef tokay\n"
	"_tokay() {\n"
	"	local -a found=(${(f)\"$(tokay completion --words -- "
	"\"${(@)words[2,CURRENT]}\")\"})\n"
	"	case $found[1] in\n"
	"	:files)\n"
	"		compset -P '--*='\n"
	"		_files\n"
	"		;;\n"
	"	:command*)\n"
	"		shift $((${found[1]#* } + 1)) words\n"
	"		((CURRENT -= ${found[1]#* } + 1))\n"
	"		_normal\n"
	"		;;\n"
	"	*)\n"
	"		found=(${${found/$'\\t'/:}%:})\n"
	"		_describe tokay found\n"
	"		;;\n"
	"	esac\n"
	"}\n"
	"if [[ $funcstack[1] == _tokay ]]; then _tokay; else compdef _tokay tokay; fi\n";

static const char fish[] =
	"function __tokay_complete\n"
	"	set -l current (commandline -ct)\n"
	"	set -l words (commandline -opc) \"$current\"\n"
	"	set -l found (tokay completion --words -- $words[2..])\n"
	"	switch \"$found[1]\"\n"
	"		case :files\n"
	"			__fish_complete_path \"$current\"\n"
	"		case ':command*'\n"
	"			set -l first (math (string split ' ' $found[1])[2] + 2)\n"
	"			complete -C (string join -- ' ' $words[$first..])\n"
	"		case '*'\n"
	"			string join -- \\n $found\n"
	"	end\n"
	"end\n"
	"complete -c tokay -f -a '(__tokay_complete)'\n";

static struct tokay_error *set_words(void *completes, const struct argp_option *option,
				     const char *value)
{
	*(bool *)completes = true;
	return NULL;
}

static const struct tk_option_group own_options = {
	.options = (const struct argp_option[]){{"words", TK_FIRST_LONG_KEY, NULL, OPTION_HIDDEN,
						 "Complete the operands"},
						{0}},
	.set = set_words,
};

static struct tokay_error *run(struct tk_invocation *call)
{
	bool completes = false;
	TK_TRY(tk_apply_options(call, &own_options, &completes));
	if (completes) {
		tk_complete(call->out, call->operands, call->operand_count);
		return NULL;
	}
	static const char *const scripts[] = {bash, zsh, fish};
	for (size_t i = 0; i < call->operand_count; i++) {
		int shell;
		TK_TRY(tk_parse_choice(call->operands[i],
				       (const char *[]){"bash", "zsh", "fish", NULL}, &shell));
		tk_buffer_text(call->out, scripts[shell]);
	}
	return NULL;
}

const struct tk_command tk_cmd_completion = {
	.name = "completion",
	.summary = "Print the completion script for bash, zsh or fish",
	.description = "The Debian package installs all three.",
	.operands = "SHELL...",
	.groups = {&own_options},
	.examples = {{"source <(tokay completion bash)",
		      "Complete tokay's commands in this shell"}},
	.run = run,
};
