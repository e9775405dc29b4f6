/* Telling the formats apart, raw filters, and what the profile readers share. */
#include "base/file.h"
#include "base/string_set.h"
#include "seccomp/formats.h"
#include "seccomp/program.h"

#define CEILING_LIMIT 256
#define NAME_LIMIT 4096

struct policy *survey_add_policy(struct survey *survey, const char *name)
{
	struct survey_ceiling *entry = vec_push(&survey->ceilings);

	entry->ceiling.name = xstrdup(name);
	entry->policy.native = survey->native;
	entry->policy.serves[survey->native] = true;
	return &entry->policy;
}

bool named_action_find(const struct named_action *table, const char *name, uint32_t *action)
{
	while (table->name && !streq(table->name, name))
		table++;
	*action = table->action;
	return table->name;
}

const char *named_action_name(const struct named_action *table, uint32_t action)
{
	while (table->name && table->action != (action & SECCOMP_RET_ACTION_FULL))
		table++;
	return table->name;
}

int test_read_index(const cJSON *index, struct argument_test *test)
{
	uint64_t value = 0;

	if (index && (!json_as_u64(index, &value) || value >= ARGUMENT_COUNT))
		return fail_input(EINVAL, "\"index\" is not a number from 0 to 5");
	test->index = value;
	return 0;
}

int survey_add_rule(struct survey *survey, const char *name, const struct policy_rule *rule,
		    struct mention mention)
{
	struct policy *policy = &survey->ceilings.items[survey->ceilings.count - 1].policy;
	const struct syscall_entry *call = syscall_find(name);
	struct name_account *names = &survey->names;
	struct policy_rule *added;

	if (policy->rules.count >= RULE_LIMIT || names->named.count >= NAME_LIMIT ||
	    rule->tests.count > TESTS_PER_RULE_LIMIT)
		return fail_input(
			EFBIG, "past the limits of %d rules, %d names and %d conditions in a rule",
			RULE_LIMIT, NAME_LIMIT, TESTS_PER_RULE_LIMIT);
	/* A name stays inactive only while no rule that has it is active. */
	if (!mention.active && !string_set_has(&names->named, name))
		string_set_add(&names->inactive, name);
	string_set_add(&names->named, name);
	if (action_effect(rule->action) == EFFECT_PASSES) {
		string_set_add(&names->allowed, name);
		if (mention.unconditional)
			string_set_add(&names->unconditional, name);
	}
	if (!call || call->nr[survey->native] < 0)
		string_set_add(call ? &names->other_abis : &names->unknown, name);
	if (!mention.active)
		return 0;
	string_set_remove(&names->inactive, name);
	if (!call)
		return 0;
	added = policy_add(policy, call, rule->action);
	added->origin = rule->origin;
	vec_each(test, &rule->tests)
		*vec_push(&added->tests) = *test;
	return 0;
}

/* A runtime skips a name that its libseccomp lacks, which turns a denial into the default. */
static void note_names_new_to_libseccomp(struct survey *survey)
{
	scoped(string_list_free) string_list names = { 0 };
	autobuffer struct buffer note = { 0 };

	vec_each(entry, &survey->ceilings)
		vec_each(rule, &entry->policy.rules)
			if (rule->call->nr[survey->native] >= 0 &&
			    !libseccomp_knows(rule->call->name, survey->native))
				string_set_add(&names, rule->call->name);
	if (!names.count)
		return;
	buffer_printf(
		&note,
		"A runtime built on this host's libseccomp gives these the default action, not knowing their names:");
	vec_each(name, &names)
		buffer_printf(&note, " %s", *name);
	string_list_add(&survey->notes, note.data);
}

static bool is_firecracker(const cJSON *json)
{
	const cJSON *category;

	cJSON_ArrayForEach(category, json)
		if (json_member(category, "filter") || json_member(category, "default_action"))
			return true;
	return false;
}

static int read_profile(struct buffer *text, const char *name, const string_list *capabilities,
			struct survey *survey)
{
	autojson cJSON *json = NULL;

	TRY(text_normalise(text));
	TRY(json_parse(buffer_text(text), text->size, &json));
	if (!cJSON_IsObject(json))
		return fail_input(EINVAL, "a profile is a JSON object");
	if (json_string(json, "schema"))
		return fail_input(
			EINVAL,
			"a sandgauge document, not a profile; a trace goes after --against");
	if (json_member(json, "ociVersion") || json_object(json, "linux"))
		TRY(oci_read(json, true, name, capabilities, survey));
	else if (cJSON_GetObjectItem(json, "defaultAction") ||
		 cJSON_GetObjectItem(json, "syscalls"))
		TRY(oci_read(json, false, name, capabilities, survey));
	else if (is_firecracker(json) && cJSON_GetArraySize(json) > CEILING_LIMIT)
		return fail_input(EFBIG, "more than the limit of %d thread categories",
				  CEILING_LIMIT);
	else if (is_firecracker(json))
		TRY(firecracker_read(json, survey));
	else
		return fail_input(
			EINVAL,
			"not an OCI, Docker, podman or Firecracker profile, nor a config.json: it has no \"defaultAction\", \"ociVersion\" or thread category");
	note_names_new_to_libseccomp(survey);
	return 0;
}

static int read_raw(const struct buffer *bytes, const char *name, struct survey *survey)
{
	size_t count = bytes->size / sizeof(struct sock_filter),
	       spare = bytes->size % sizeof(struct sock_filter);
	struct survey_ceiling *entry = vec_push(&survey->ceilings);
	filter_program *program = vec_push(&entry->stack);

	survey->format = "raw";
	entry->ceiling.name = xstrdup(name);
	if (spare)
		return fail_input(EINVAL, "instruction %zu is cut short: it has %zu of its 8 bytes",
				  count, spare);
	*program = (filter_program){ memcpy(xcalloc(count, sizeof(*program->items)), bytes->data,
					    bytes->size),
				     count, count };
	return program_check(program);
}

/* Every filter returns, with an opcode whose bytes are a control character and a NUL. */
static bool looks_like_text(const struct buffer *bytes)
{
	size_t size = bytes->size;

	for (size_t at = 0; at + 1 < size; at += sizeof(struct sock_filter))
		if (BPF_CLASS(bytes->data[at]) == BPF_RET && (uint8_t)bytes->data[at] < ' ' &&
		    !bytes->data[at + 1])
			return false;
	/*
	 * With no return it is still a filter if it has two NULs in a row, which no UTF-16 profile
	 * has.
	 */
	return !memmem(buffer_text(bytes), size < 8 ? size : 8, "\0\0", 2);
}

static void note_wrong_architecture(struct survey *survey)
{
	vec_each(entry, &survey->ceilings)
		if (abi_ceiling_count(&entry->ceiling.abis.items[0]))
			return;
	*vec_push(&survey->notes) = xasprintf(
		"No call passes on %s. If the filter is for another architecture, name that with --arch.",
		abi_name(survey->native));
}

int survey_bytes(struct buffer *bytes, const char *name, const struct file_assumptions *assumed,
		 struct survey *survey)
{
	survey->native = assumed->native;
	survey->path = xstrdup(name);
	if (!bytes->size)
		return fail_input(EINVAL, "empty, where a filter or a profile was expected");
	if (looks_like_text(bytes))
		TRY(read_profile(bytes, basename(name), assumed->capabilities, survey));
	else
		TRY(read_raw(bytes, basename(name), survey));
	survey_analyse(survey);
	note_wrong_architecture(survey);
	return 0;
}

int survey_file(const char *path, const struct file_assumptions *assumed, struct survey *survey)
{
	autobuffer struct buffer bytes = { 0 };
	int rc;

	TRY(input_read_bytes(path, &bytes));
	rc = survey_bytes(&bytes, path, assumed, survey);
	return rc < 0 ? fail_context(rc, "%s", path) : 0;
}
