/* The Security Profiles Operator's SeccompProfile, alone or among other Kubernetes resources. */
#include "base/json_lookup.h"
#include "base/phrase.h"
#include "seccomp/files/formats.h"

#define BASE_DEPTH_LIMIT 15

typedef VEC(const cJSON *) resource_list;

static int find_profiles(const cJSON *resources, resource_list *profiles)
{
	json_each(resource, resources) {
		if (streq(json_string(resource, "kind"), "SeccompProfile"))
			*vec_push(profiles) = resource;
		else if (oci_member(oci_member(resource, "spec"), "defaultAction"))
			return fail_input(
				EINVAL,
				"a resource has a defaultAction, but not \"kind: SeccompProfile\" spelled just so");
		TRY(find_profiles(json_array(resource, "items"), profiles));
	}
	return 0;
}

static const char *resource_name(const cJSON *resource)
{
	return json_text(resource, "metadata.name") ?: "unnamed";
}

/* The operator adds the rules of a base profile, and of its base in turn. */
static int add_base_rules(const resource_list *profiles, cJSON *spec)
{
	const char *base = json_string(spec, "baseProfileName");

	for (int depth = 0; base && *base; depth++) {
		const cJSON *found = NULL;

		vec_each(profile, profiles)
			if (streq(resource_name(*profile), base))
				found = json_member(*profile, "spec");
		if (!found)
			return fail_input(
				ENOENT,
				"it also allows what its base profile \"%.80s\" does; add that to the file, after ---",
				base);
		if (!oci_member(spec, "syscalls")) {
			cJSON_DeleteItemFromObject(spec, "syscalls");
			cJSON_AddArrayToObject(spec, "syscalls");
		}
		if (depth == BASE_DEPTH_LIMIT)
			return fail_input(
				ELOOP, "its base profiles form a circle, or are more than %d deep",
				BASE_DEPTH_LIMIT);
		if (json_length(json_array(spec, "syscalls")) > RULE_LIMIT)
			return fail_input(EFBIG, "past the limit of %d rules", RULE_LIMIT);
		json_each(rule, json_array(found, "syscalls"))
			cJSON_AddItemToArray((cJSON *)oci_member(spec, "syscalls"),
					     cJSON_Duplicate(rule, true));
		base = json_string(found, "baseProfileName");
	}
	return 0;
}

static int read_resource(const resource_list *profiles, const cJSON *resource,
			 const struct file_assumptions *assumed, struct survey *survey)
{
	autojson cJSON *spec = NULL;
	const cJSON *written;

	TRY(json_need_object(resource, "spec", &written));
	spec = cJSON_Duplicate(written, true);
	TRY(add_base_rules(profiles, spec));
	if (json_member(spec, "defaultErrnoRet"))
		say(&survey->notes,
		    "A SeccompProfile has no defaultErrnoRet: Kubernetes refuses or drops it, which leaves EPERM.");
	cJSON_DeleteItemFromObjectCaseSensitive(spec, "defaultErrnoRet");
	if (json_is_true(spec, "disabled") || streq(json_string(spec, "state"), "Disabled"))
		say(&survey->notes, "%s is disabled, so the operator does not install it.",
		    resource_name(resource));
	return oci_read(spec, OCI_OPERATOR, resource_name(resource), assumed, survey);
}

int operator_read(const cJSON *resources, const struct file_assumptions *assumed,
		  struct survey *survey)
{
	autovec resource_list profiles = { 0 };
	const cJSON *first = json_first(resources);

	TRY(find_profiles(resources, &profiles));
	if (!profiles.count && oci_member(first, "defaultAction"))
		return fail_input(
			EINVAL,
			"a profile in YAML, which no runtime reads; write it as JSON, or as the spec of a SeccompProfile");
	if (!profiles.count && oci_member(first, "kind"))
		return fail_input(EINVAL, "none of its resources has \"kind: SeccompProfile\"");
	if (!profiles.count)
		return fail_input(
			EINVAL,
			"not a filter, a JSON profile, a SeccompProfile in YAML or a systemd unit");
	if (profiles.count > CEILING_LIMIT)
		return fail_input(EFBIG, "more than the limit of %d profiles", CEILING_LIMIT);
	vec_each(profile, &profiles) {
		int rc = read_resource(&profiles, *profile, assumed, survey);

		if (rc < 0)
			return fail_context(rc, "SeccompProfile %.80s", resource_name(*profile));
	}
	return 0;
}
