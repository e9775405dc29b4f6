#include "model/selection.h"

#include <limits.h>
#include <regex.h>
#include <strings.h>

#include "base/parse.h"
#include "model/latency.h"

#define EVERY_ABI ((1U << ABI_COUNT) - 1)

enum syscall_class {
	CLASS_DESC = 1 << 0,
	CLASS_FILE = 1 << 1,
	CLASS_IPC = 1 << 2,
	CLASS_NETWORK = 1 << 3,
	CLASS_PROCESS = 1 << 4,
	CLASS_SIGNAL = 1 << 5,
	CLASS_MEMORY = 1 << 6,
	CLASS_CREDS = 1 << 7,
	CLASS_CLOCK = 1 << 8,
	CLASS_STAT = 1 << 9,
	CLASS_LSTAT = 1 << 10,
	CLASS_FSTAT = 1 << 11,
	CLASS_ANY_STAT = 1 << 12,
	CLASS_STATFS = 1 << 13,
	CLASS_FSTATFS = 1 << 14,
	CLASS_ANY_STATFS = 1 << 15,
	CLASS_PURE = 1 << 16,
};

struct named_bits {
	const char *name;
	unsigned int bits;
};

static const struct named_bits classes_by_syscall[] = {
#include "data/syscall_classes.inc"
};

/* The names with no % are strace's older spellings. */
static const struct named_bits class_names[] = {
	{ "%desc", CLASS_DESC },
	{ "%file", CLASS_FILE },
	{ "%ipc", CLASS_IPC },
	{ "%network", CLASS_NETWORK },
	{ "%net", CLASS_NETWORK },
	{ "%process", CLASS_PROCESS },
	{ "%signal", CLASS_SIGNAL },
	{ "%memory", CLASS_MEMORY },
	{ "%creds", CLASS_CREDS },
	{ "%clock", CLASS_CLOCK },
	{ "%stat", CLASS_STAT },
	{ "%lstat", CLASS_LSTAT },
	{ "%fstat", CLASS_FSTAT },
	{ "%%stat", CLASS_ANY_STAT },
	{ "%statfs", CLASS_STATFS },
	{ "%fstatfs", CLASS_FSTATFS },
	{ "%%statfs", CLASS_ANY_STATFS },
	{ "%pure", CLASS_PURE },
	{ "desc", CLASS_DESC },
	{ "file", CLASS_FILE },
	{ "ipc", CLASS_IPC },
	{ "network", CLASS_NETWORK },
	{ "process", CLASS_PROCESS },
	{ "signal", CLASS_SIGNAL },
	{ "memory", CLASS_MEMORY },
};

static const struct named_bits personalities[] = {
	{ "64", 1 << ABI_X86_64 | 1 << ABI_AARCH64 },
	{ "32", 1 << ABI_I386 | 1 << ABI_ARM },
	{ "x32", 1 << ABI_X32 },
};

static int compare_terms(const void *left, const void *right)
{
	const struct selection_term *a = left, *b = right;

	return compare_values(a->abi, b->abi) ?: compare_values(a->nr, b->nr);
}

static void add_numbers(struct selection *selection, unsigned int abis, const int nr[ABI_COUNT])
{
	for (int abi = 0; abi < ABI_COUNT; abi++) {
		struct selection_term term = { nr[abi], abi };

		if (abis >> abi & 1 && term.nr >= 0)
			(void)vec_find_or_insert(&selection->calls, &term, compare_terms);
	}
}

/* Each of these returns whether the word is one of its kind and names something. */
static bool add_all_or_none(struct selection *selection, unsigned int abis, const char *word)
{
	bool all = strcasecmp(word, "all") == 0;

	for (int abi = 0; abi < ABI_COUNT; abi++)
		selection->everything[abi] |= all && abis >> abi & 1;
	return all || strcasecmp(word, "none") == 0;
}

static bool add_class(struct selection *selection, unsigned int abis, const char *word)
{
	array_each(class, class_names) {
		if (strcasecmp(class->name, word) != 0)
			continue;
		array_each(call, classes_by_syscall)
			if (call->bits & class->bits)
				add_numbers(selection, abis, syscall_find(call->name)->nr);
		return true;
	}
	return false;
}

static bool add_name(struct selection *selection, unsigned int abis, const char *word)
{
	const struct syscall_entry *entry = syscall_find(word);

	if (entry)
		add_numbers(selection, abis, entry->nr);
	return entry;
}

static bool add_number(struct selection *selection, unsigned int abis, const char *word)
{
	int numbers[ABI_COUNT];
	uint64_t nr;

	if (parse_u64(word + (starts_with(word, "syscall_") ? strlen("syscall_") : 0), 0, INT_MAX,
		      &nr) < 0)
		return false;
	array_each(number, numbers)
		*number = (int)nr;
	add_numbers(selection, abis, numbers);
	return true;
}

static bool add_pattern(struct selection *selection, unsigned int abis, const char *word)
{
	bool matched = false;
	regex_t pattern;

	if (*word != '/' || regcomp(&pattern, word + 1, REG_EXTENDED | REG_NOSUB) != 0)
		return false;
	for (size_t i = 0; i < syscall_table_size; i++)
		if (regexec(&pattern, syscall_table[i].name, 0, NULL, 0) == 0)
			matched = add_name(selection, abis, syscall_table[i].name);
	regfree(&pattern);
	return matched;
}

static int add_word(struct selection *selection, char *word)
{
	static bool (*const kinds[])(struct selection *, unsigned int, const char *) = {
		add_all_or_none, add_class, add_name, add_number, add_pattern,
	};
	char *personality = strrchr(word, '@');
	unsigned int abis = personality ? 0 : EVERY_ABI;
	bool optional = *word == '?';

	if (personality) {
		*personality++ = '\0';
		array_each(known, personalities)
			abis |= streq(known->name, personality) ? known->bits : 0;
		if (!abis)
			return fail_input(EINVAL, "'@%s' is not @64, @32 or @x32", personality);
	}
	word += strspn(word, "?");
	array_each(add, kinds)
		if ((*add)(selection, abis, word))
			return 0;
	return optional ? 0 : fail_input(EINVAL, "'%s' names no syscall or class", word);
}

int selection_parse(const char *expression, struct selection *selection)
{
	size_t qualifier = strspn(expression, "abcdefghijklmnopqrstuvwxyz-");
	autofree char *words = NULL;
	size_t negations;

	if (starts_with(expression, "trace=") || starts_with(expression, "t="))
		expression += qualifier + 1;
	else if (expression[qualifier] == '=')
		return fail_input(EINVAL, "only trace=SET applies to counting, not '%s'",
				  expression);
	selection_free(selection);
	selection->text = expression;
	negations = strspn(expression, "!");
	selection->negated = negations % 2;
	words = xstrdup(expression + negations);
	for (char *rest = words; rest;)
		TRY(add_word(selection, strsep(&rest, ",")));
	return 0;
}

void selection_free(struct selection *selection)
{
	vec_free(&selection->calls);
	*selection = (struct selection){ 0 };
}

bool selection_has(const struct selection *selection, enum abi abi, int32_t nr)
{
	struct selection_term term = { nr, abi };
	bool listed = selection->everything[abi] ||
		      (selection->calls.count &&
		       bsearch(&term, selection->calls.items, selection->calls.count, sizeof(term),
			       compare_terms));

	return !selection->text || listed != selection->negated;
}

static void keep_selected(const struct selection *selection, enum abi native, struct counts *counts)
{
	size_t kept = 0;

	vec_each(row, &counts->syscalls)
		if (selection_has(selection, row->abi, row->nr))
			counts->syscalls.items[kept++] = *row;
		else
			latency_free(&row->latency);
	counts->syscalls.count = kept;
	if (!selection_has(selection, native, syscall_number(native, "ioctl")))
		counts->ioctls.count = 0;
	kept = 0;
	vec_each(row, &counts->arguments)
		if (selection_has(selection, row->abi, row->nr))
			counts->arguments.items[kept++] = *row;
	counts->arguments.count = kept;
}

void selection_apply(const struct selection *selection, struct trace *trace)
{
	if (!selection->text)
		return;
	vec_each(process, &trace->processes)
		vec_each(thread, &process->threads) {
			keep_selected(selection, trace->native_abi, &thread->counts);
			array_each(stage, thread->launcher)
				keep_selected(selection, trace->native_abi, stage);
		}
	trace_sum_threads(trace);
	trace->selection = xstrdup(selection->text);
}
