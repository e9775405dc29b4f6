#include "cli/command.h"
#include "cli/manual.h"
#include "sandbox/adapter.h"

enum value_kind {
	VALUE_OTHER,
	VALUE_FILE,
	VALUE_DIRECTORY,
	VALUE_PID,
	VALUE_KINDS,
};

static const struct {
	const char *bash, *zsh;
} completers[VALUE_KINDS] = {
	[VALUE_OTHER] = { ":", " " },
	[VALUE_FILE] = { "compopt -o default", "_files" },
	[VALUE_DIRECTORY] = { "compopt -o dirnames", "_files -/" },
	[VALUE_PID] = { "mapfile -t COMPREPLY < <(cd /proc && compgen -G \"$word*\" -X '*[!0-9]*')",
			"_pids" },
};

typedef VEC(const struct option_spec *) option_list;

/* Going by the name that the help gives the value. */
static enum value_kind kind_of(const struct option_spec *spec)
{
	static const struct {
		const char *prefix;
		enum value_kind kind;
	} kinds[] = {
		{ "FILE", VALUE_FILE },	    { "PATH", VALUE_FILE }, { "TRACE", VALUE_FILE },
		{ "DIR", VALUE_DIRECTORY }, { "PID", VALUE_PID },
	};

	array_each(row, kinds)
		if (starts_with(spec->value, row->prefix))
			return row->kind;
	return VALUE_OTHER;
}

static void list_options(const struct command *command, option_list *list)
{
	const struct option_spec *const tables[] = { command->options, common_options };

	array_each(table, tables)
		for (const struct option_spec *spec = *table; spec && spec->name; spec++)
			*vec_push(list) = spec;
}

static bool takes_adapters(const struct command *command)
{
	return starts_with(command->usage, "ADAPTER");
}

static void print_adapter_names(FILE *out)
{
	autovec adapter_list adapters = { 0 };

	adapters_in_order(&adapters);
	vec_each(adapter, &adapters)
		fprintf(out, "%s ", (*adapter)->name);
}

static void print_bash_command(FILE *out, const struct command *command)
{
	autovec option_list options = { 0 };

	list_options(command, &options);
	fprintf(out, "\t%s)\n\t\tcase $previous in\n", command->name);
	vec_each(spec, &options) {
		if (!(*spec)->value)
			continue;
		fprintf(out, "\t\t--%s", (*spec)->name);
		if ((*spec)->letter)
			fprintf(out, " | -%c", (*spec)->letter);
		fprintf(out, ") %s; return ;;\n", completers[kind_of(*spec)].bash);
	}
	fputs("\t\tesac\n\t\toptions='", out);
	vec_each(spec, &options)
		fprintf(out, "--%s ", (*spec)->name);
	fputs("'\n", out);
	if (takes_adapters(command)) {
		fputs("\t\toperands='", out);
		print_adapter_names(out);
		fputs("'\n", out);
	} else if (command->takes_program) {
		fputs("\t\t[[ $previous != -- ]] || operands=$(compgen -c -- \"$word\")\n", out);
	}
	fputs("\t\t;;\n", out);
}

void manual_print_bash_completion(FILE *out)
{
	autovec command_list commands = { 0 };

	commands_in_order(&commands);
	fputs("# shellcheck shell=bash\n_sandgauge() {\n"
	      "\tlocal word=$2 previous=$3 options='--help --version' operands=''\n"
	      "\tCOMPREPLY=()\n\t((COMP_CWORD > 1)) || operands='",
	      out);
	vec_each(command, &commands)
		fprintf(out, "%s ", (*command)->name);
	fputs("'\n\t((COMP_CWORD == 1)) || case ${COMP_WORDS[1]} in\n", out);
	vec_each(command, &commands)
		print_bash_command(out, *command);
	fputs("\tesac\n\t[[ $word != -* ]] || operands=$options\n"
	      "\t[[ -n $operands ]] || { compopt -o default; return; }\n"
	      "\tmapfile -t COMPREPLY < <(compgen -W \"$operands\" -- \"$word\")\n"
	      "}\ncomplete -F _sandgauge sandgauge\n",
	      out);
}

/* Within single quotes, as part of a specification for _arguments. */
static void print_zsh_text(FILE *out, const char *text)
{
	for (; *text; text++)
		if (*text == '\'')
			fputs("'\\''", out);
		else
			fprintf(out, "%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
}

static void print_zsh_option(FILE *out, const struct option_spec *spec)
{
	fputs(" \\\n\t\t'*'", out);
	if (spec->letter)
		fprintf(out, "{-%c,--%s}'[", spec->letter, spec->name);
	else
		fprintf(out, "--%s'[", spec->name);
	print_zsh_text(out, spec->help);
	fputc(']', out);
	if (spec->value) {
		fputc(':', out);
		print_zsh_text(out, spec->value);
		fprintf(out, ":%s", completers[kind_of(spec)].zsh);
	}
	fputc('\'', out);
}

static void print_zsh_command(FILE *out, const struct command *command)
{
	autovec option_list options = { 0 };

	list_options(command, &options);
	fprintf(out, "%s)\n\t_arguments -S", command->name);
	vec_each(spec, &options)
		print_zsh_option(out, *spec);
	if (takes_adapters(command)) {
		fputs(" '*:adapter:(", out);
		print_adapter_names(out);
		fputs(")'", out);
	} else if (command->takes_program) {
		fputs(" '*::command:_normal'", out);
	} else if (command->takes_operands) {
		fputs(" '*:file:_files'", out);
	}
	fputs("\n\t;;\n", out);
}

void manual_print_zsh_completion(FILE *out)
{
	autovec command_list commands = { 0 };

	commands_in_order(&commands);
	fputs("#compdef sandgauge\nif ((CURRENT == 2)); then\n\tlocal -a names=(\n", out);
	vec_each(command, &commands) {
		fprintf(out, "\t\t'%s:", (*command)->name);
		print_zsh_text(out, (*command)->summary);
		fputs("'\n", out);
	}
	fputs("\t)\n\t_describe command names\n\treturn\nfi\n"
	      "shift words\n((CURRENT--))\ncase $words[1] in\n",
	      out);
	vec_each(command, &commands)
		print_zsh_command(out, *command);
	fputs("esac\n", out);
}
