/* Telling the formats apart, raw filters, and what the profile readers share. */
#include "base/file.h"
#include "base/json_lookup.h"
#include "base/phrase.h"
#include "base/string_set.h"
#include "base/yaml.h"
#include "seccomp/files/formats.h"
#include "seccomp/program.h"

#define NAME_LIMIT 4096

struct policy *survey_add_policy(struct survey *survey, const char *name)
{
	struct survey_ceiling *entry = vec_push(&survey->ceilings);

	entry->ceiling.name = xstrdup(name);
	entry->policy.native = survey->native;
	entry->policy.serves[survey->native] = true;
	return &entry->policy;
}

void survey_add_refusal(struct survey *survey, const char *by, const char *format, ...)
{
	autofree char *because = formatted(format);

	/* The first case of each kind is enough to act on, and bounds the list. */
	vec_each(refusal, &survey->refusals)
		if (streq(refusal->by, by) && strncmp(refusal->because, because,
						      strcspn(format, "%") ?: strlen(because)) == 0)
			return;
	*vec_push(&survey->refusals) = (struct refusal){ by, take(because) };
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

/* What `profile --format systemd --json` writes. */
static int read_unit_lines(const cJSON *lines, const char *name,
			   const struct file_assumptions *assumed, struct survey *survey)
{
	autobuffer struct buffer unit = { 0 };

	buffer_printf(&unit, "[Service]\n");
	json_each(line, lines) {
		if (!cJSON_IsString(line))
			return fail_input(EINVAL, "\"Service\" is not a list of lines");
		buffer_printf(&unit, "%s\n", line->valuestring);
	}
	return systemd_read(unit.data, name, NULL, assumed, survey);
}

static int read_json(cJSON *json, const char *name, const struct file_assumptions *assumed,
		     struct survey *survey)
{
	if (!cJSON_IsObject(json))
		return fail_input(EINVAL, "a profile is a JSON object");
	if (json_string(json, "schema"))
		return fail_input(
			EINVAL,
			"a sandgauge document, not a profile; a trace goes after --against");
	if (oci_member(json, "ociVersion") || cJSON_IsObject(oci_member(json, "linux")))
		return oci_read(json, OCI_CONFIG, name, assumed, survey);
	if (cJSON_GetObjectItem(json, "defaultAction") || cJSON_GetObjectItem(json, "syscalls") ||
	    !json->child)
		return oci_read(json, OCI_PROFILE, name, assumed, survey);
	if (oci_member(json, "kind"))
		return operator_read(&(cJSON){ .type = cJSON_Array, .child = json }, assumed,
				     survey);
	if (json_array(json, "Service"))
		return read_unit_lines(json_array(json, "Service"), name, assumed, survey);
	if (!is_firecracker(json))
		return fail_input(
			EINVAL,
			"not an OCI, Docker, podman or Firecracker profile, a SeccompProfile or a config.json: it has no \"defaultAction\", \"kind\", \"ociVersion\" or thread category");
	if (cJSON_GetArraySize(json) > CEILING_LIMIT)
		return fail_input(EFBIG, "more than the limit of %d thread categories",
				  CEILING_LIMIT);
	return firecracker_read(json, survey);
}

/* Or was meant to be, so that a comment above it is named as such. */
static bool is_json(const char *text)
{
	for (text += strspn(text, " \t\r\n"); *text == '#'; text += strspn(text, " \t\r\n"))
		text += strcspn(text, "\n");
	return strchr("{[/", *text);
}

static int read_text(struct buffer *text, const char *name, const char *path,
		     const struct file_assumptions *assumed, struct survey *survey)
{
	size_t mark = strspn(buffer_text(text), "\xef\xbb\xbf\xff\xfe");
	autojson cJSON *json = NULL;

	TRY(text_normalise(text));
	if (systemd_is_unit(text->data))
		return systemd_read(text->data, name, path, assumed, survey);
	if (!is_json(text->data)) {
		int rc = yaml_parse_all(text->data, text->size, &json);

		return rc < 0 ? fail_context(rc, "as YAML") : operator_read(json, assumed, survey);
	}
	TRY(json_parse(text->data, text->size, &json));
	TRY(read_json(json, name, assumed, survey));
	survey->has_fatal_mark = mark && starts_with(survey->format, "oci");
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

static int read_bytes(struct buffer *bytes, const char *name, const char *path,
		      const struct file_assumptions *assumed, struct survey *survey)
{
	survey->native = assumed->native;
	survey->path = xstrdup(name);
	if (!bytes->size)
		return fail_input(EINVAL, "empty, where a filter or a profile was expected");
	if (looks_like_text(bytes))
		TRY(read_text(bytes, basename(name), path, assumed, survey));
	else
		TRY(read_raw(bytes, basename(name), survey));
	note_names_new_to_libseccomp(survey);
	survey_analyse(survey);
	note_wrong_architecture(survey);
	return 0;
}

int survey_bytes(struct buffer *bytes, const char *name, const struct file_assumptions *assumed,
		 struct survey *survey)
{
	return read_bytes(bytes, name, NULL, assumed, survey);
}

int survey_file(const char *path, const struct file_assumptions *assumed, struct survey *survey)
{
	autobuffer struct buffer bytes = { 0 };
	int rc;

	TRY(input_read_bytes(path, &bytes));
	rc = read_bytes(&bytes, path, path, assumed, survey);
	return rc < 0 ? fail_context(rc, "%s", path) : 0;
}
