#include "axes/leakage/match.h"

#include <fnmatch.h>

#define FACTS_SHOWN 5
#define KEY_SHOWN 300

struct comparison {
	const struct leak_rule *rule;
	fact_list before, guest, after; /* the host's are sorted */
	bool same_kernel, own_kernel;
};

/* Some facts, spelled out. */
struct excerpt {
	struct buffer text;
	size_t count;
};

static void comparison_free(struct comparison *comparison)
{
	facts_free(&comparison->before);
	facts_free(&comparison->guest);
	facts_free(&comparison->after);
}

static int compare_keys(const void *left, const void *right)
{
	return strcmp(((const struct fact *)left)->key, ((const struct fact *)right)->key);
}

static void read_facts(const struct leak_rule *rule, const struct probe_output *output,
		       fact_list *facts)
{
	const struct probe_record *record = probe_find_ok(output, "source", rule->source);

	if (record)
		facts_extract(rule, record->data, facts);
	vec_sort(facts, compare_keys);
}

static const struct fact *find_fact(const fact_list *facts, const struct fact *wanted)
{
	if (!facts->count)
		return NULL;
	return bsearch(wanted, facts->items, facts->count, sizeof(*wanted), compare_keys);
}

static bool is_the_hosts(const struct comparison *comparison, const struct fact *fact)
{
	const struct fact *before = find_fact(&comparison->before, fact);
	const struct fact *after = find_fact(&comparison->after, fact);

	return (before || after) && (comparison->rule->amounts_match ?: amounts_between)(
					    fact, before ?: after, after ?: before);
}

static bool fits_any(const char *patterns, const char *key)
{
	autofree char *copy = patterns ? xstrdup(patterns) : NULL;

	for (char *rest = copy; rest;)
		if (fnmatch(strsep(&rest, "|"), key, 0) == 0)
			return true;
	return false;
}

static void excerpt_add(struct excerpt *excerpt, const struct fact *fact)
{
	if (++excerpt->count > FACTS_SHOWN)
		return;
	buffer_printf(&excerpt->text, "%s%.*s", excerpt->count > 1 ? "; " : "", KEY_SHOWN,
		      fact->key);
	for (int i = 0; i < fact->amount_count; i++)
		buffer_printf(&excerpt->text, "%s %.12g", i ? "" : ":", fact->amounts[i]);
}

/* NULL if it is empty. */
static char *excerpt_finish(struct excerpt *excerpt)
{
	if (excerpt->count > FACTS_SHOWN)
		buffer_printf(&excerpt->text, "; and %zu more", excerpt->count - FACTS_SHOWN);
	return take(excerpt->text.data);
}

static bool is_repeat(const fact_list *facts, const struct fact *fact)
{
	return fact > facts->items && streq(fact[-1].key, fact->key) && !fact->amount_count;
}

/* 1 if the host and the guest read the same, -1 if they differ, 0 if one could not read it. */
static int agreement(const struct leak_readings *readings, const char *source)
{
	autofree char *host = probe_source_line(&readings->before, source);
	autofree char *guest = probe_source_line(&readings->guest, source);

	if (!host || !guest)
		return 0;
	return streq(host, guest) ? 1 : -1;
}

/* Some containers are given a boot id of their own, so that alone is not enough. */
static bool runs_own_kernel(const struct leak_readings *readings)
{
	return agreement(readings, "boot-id") < 0 &&
	       (readings->class == SANDBOX_MICROVM ||
		(readings->class == SANDBOX_UNKNOWN && agreement(readings, "version") < 0));
}

static void settle(struct leak *leak, enum leak_result result, const char *detail)
{
	leak->result = result;
	leak->detail = detail;
}

static void compare(const struct comparison *comparison, struct leak *leak)
{
	const struct leak_rule *rule = comparison->rule;
	struct excerpt leaked = { 0 };
	bool idle_match = false;

	if (comparison->own_kernel && rule->per_kernel) {
		settle(leak, LEAK_VIRTUALIZED, "it comes from the guest's own kernel");
		return;
	}
	vec_each(fact, &comparison->guest) {
		if (is_repeat(&comparison->guest, fact) ||
		    !(is_the_hosts(comparison, fact) ||
		      (rule->kernel_wide && comparison->same_kernel)))
			continue;
		if (fits_any(rule->commonplace, fact->key) ||
		    (comparison->own_kernel && fits_any(rule->commonplace_in_vm, fact->key)))
			idle_match = true;
		else
			excerpt_add(&leaked, fact);
	}
	leak->evidence = excerpt_finish(&leaked);
	if (leak->evidence)
		settle(leak, LEAK_FOUND, "the guest reads what the host reads");
	else if (idle_match)
		leak->detail = "both sides agree, as they could with no leak";
	else if (rule->differs_by_design)
		leak->detail = "it differs on every read; boot-id is the fact that can leak";
	else
		settle(leak, LEAK_VIRTUALIZED, "nothing that the guest reads is the host's");
}

static char *spell_out(const fact_list *facts)
{
	struct excerpt all = { 0 };

	vec_each(fact, facts)
		if (!is_repeat(facts, fact))
			excerpt_add(&all, fact);
	return excerpt_finish(&all);
}

/* An error such as ENOMEM says nothing of what the next try would read. */
static bool is_passing_trouble(uint64_t error)
{
	return error == ENOMEM || error == EMFILE || error == ENFILE || error == EAGAIN ||
	       error == EINTR || error == ENOBUFS;
}

struct leak leak_judge(const struct leak_rule *rule, const struct leak_readings *readings)
{
	const struct probe_record *record = probe_find(&readings->guest, "source", rule->source);
	scoped(comparison_free) struct comparison comparison = {
		.rule = rule,
		.same_kernel = agreement(readings, "boot-id") > 0,
		.own_kernel = runs_own_kernel(readings),
	};
	struct leak leak = { 0 };

	if (readings->engine_cgroups && streq(rule->source, "cgroup"))
		facts_extract(rule, readings->engine_cgroups, &comparison.before);
	read_facts(rule, &readings->before, &comparison.before);
	read_facts(rule, &readings->guest, &comparison.guest);
	read_facts(rule, &readings->after, &comparison.after);
	leak.host_has = comparison.before.count || comparison.after.count;
	leak.guest_value = spell_out(&comparison.guest);

	if (!record || probe_record_problem(record))
		leak.detail = probe_record_problem(record);
	else if (record->outcome == PROBE_ERROR && is_passing_trouble(record->number))
		leak.detail = "the guest was short of resources";
	else if (!readings->remote && !leak.host_has)
		leak.detail = "the host has no such fact";
	else if (record->outcome == PROBE_ERROR)
		settle(&leak, LEAK_UNREADABLE,
		       record->number == ENOENT ? "the guest has no such file"
						: "the guest is refused");
	else if (!record->data[strspn(record->data, " \n")])
		settle(&leak, LEAK_UNREADABLE, "it is empty in the guest");
	else if (readings->remote)
		leak.detail =
			"the guest's host is not this machine, so there is nothing to compare";
	else
		compare(&comparison, &leak);
	return leak;
}

void leak_free(struct leak *leak)
{
	free(take(leak->evidence));
	free(take(leak->guest_value));
}

void leak_readings_free(struct leak_readings *readings)
{
	probe_output_free(&readings->before);
	probe_output_free(&readings->guest);
	probe_output_free(&readings->after);
	free(take(readings->engine_cgroups));
}

static const char *const result_names[] = { "inconclusive", "leak", "virtualized", "unreadable" };

const char *leak_result_name(enum leak_result result)
{
	return result_names[result];
}

enum leak_result leak_result_read(const cJSON *row)
{
	return json_enum(row, "result", result_names);
}

int host_names_compare(const struct probe_output *guest, bool *agree)
{
	static const char *const sources[] = { "hostname", "etc-hostname", "nodename" };
	autofree char *first = NULL;
	int count = 0;

	*agree = true;
	array_each(source, sources) {
		autofree char *name = probe_source_line(guest, *source);

		if (!name)
			continue;
		count++;
		if (!first)
			first = take(name);
		else if (!streq(first, name))
			*agree = false;
	}
	return count;
}
