/* What is a well-formed profile, and yet stops runc, crun or Docker from starting a container. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/json_lookup.h"
#include "base/phrase.h"
#include "seccomp/files/formats.h"

#define BOTH "runc and crun"
#define COMPILE_SECONDS 2
#define COMPILED_PROFILE_LIMIT 8
#define VERDICT_SIZE 256

static const char *text_of(const cJSON *object, const char *key)
{
	return cJSON_GetStringValue(oci_member(object, key));
}

static void check_errno(const cJSON *object, const char *action_key, const char *errno_key,
			struct survey *survey)
{
	const char *action = text_of(object, action_key);

	if (oci_member(object, errno_key) && !is_one_of(action, "SCMP_ACT_ERRNO", "SCMP_ACT_TRACE"))
		survey_add_refusal(survey, "crun", "an errno is given in %s for %s", errno_key,
				   action);
}

static void check_min_kernel(const cJSON *filter, struct survey *survey)
{
	const char *version = text_of(filter, "minKernel");
	int length = 0;

	if (version && *version &&
	    (sscanf(version, "%*[0-9].%*[0-9]%n", &length) < 0 || version[length]))
		survey_add_refusal(survey, "Docker", "minKernel must have two parts, not %.20s",
				   version);
}

static void check_rule(const cJSON *rule, enum oci_dialect dialect, bool has_listener,
		       struct survey *survey)
{
	bool notifies = streq(text_of(rule, "action"), "SCMP_ACT_NOTIFY");

	check_errno(rule, "action", "errnoRet", survey);
	json_each(name, oci_member(rule, "names")) {
		if (!*name->valuestring)
			survey_add_refusal(survey, "runc", "a rule has an empty name");
		if (notifies && streq(name->valuestring, "write"))
			survey_add_refusal(survey, "runc", "write cannot have SCMP_ACT_NOTIFY");
	}
	if (notifies && !has_listener)
		survey_add_refusal(survey, "runc", "SCMP_ACT_NOTIFY needs a listenerPath");
	if (json_length(oci_member(rule, "args")) > ARGUMENT_COUNT)
		survey_add_refusal(
			survey, dialect == OCI_OPERATOR ? "Kubernetes" : "crun",
			"a rule has more than six conditions%s",
			dialect == OCI_OPERATOR ? "" : ", and it drops the rest without a word");
	if (dialect == OCI_PROFILE) {
		check_min_kernel(oci_member(rule, "includes"), survey);
		check_min_kernel(oci_member(rule, "excludes"), survey);
	}
}

static void check_lists(const cJSON *profile, struct survey *survey)
{
	json_each(flag, oci_member(profile, "flags"))
		if (!is_one_of(cJSON_GetStringValue(flag) ?: "", "SECCOMP_FILTER_FLAG_TSYNC",
			       "SECCOMP_FILTER_FLAG_LOG", "SECCOMP_FILTER_FLAG_SPEC_ALLOW",
			       "SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV"))
			survey_add_refusal(survey, BOTH, "there is no flag %.60s",
					   cJSON_GetStringValue(flag) ?: "that is not a string");
	if (json_first(oci_member(profile, "flags")))
		survey_add_refusal(survey, "runc before 1.2", "it does not support flags");
	json_each(arch, oci_member(profile, "architectures"))
		if (!is_one_of(arch->valuestring + strlen("SCMP_ARCH_"), "X86", "X86_64", "X32",
			       "ARM", "AARCH64", "LOONGARCH64", "MIPS", "MIPS64", "MIPS64N32",
			       "MIPSEL", "MIPSEL64", "MIPSEL64N32", "PPC", "PPC64", "PPC64LE",
			       "RISCV64", "S390", "S390X"))
			survey_add_refusal(survey, "runc", "it knows no architecture %.60s",
					   arch->valuestring);
}

static bool always_denies(const struct policy *policy, const char *name)
{
	struct call call = { policy->native, syscall_number(policy->native, name) };

	vec_each(rule, &policy->rules)
		if (rule->tests.count && streq(rule->call->name, name))
			return false;
	return action_effect(policy_decide(policy, &call).action) == EFFECT_DENIED;
}

/* runc makes these after it has installed the filter, however it is configured. */
static void check_start(const struct policy *policy, struct survey *survey)
{
	static const char *const needed[] = { "close", "execve", "fstatfs", "openat", "write" };
	autovec name_list denied = { 0 };

	array_each(name, needed)
		if (always_denies(policy, *name))
			*vec_push(&denied) = *name;
	if (denied.count)
		survey_add_refusal(survey, name_list_has(&denied, "execve") ? BOTH : "runc",
				   "starting the program needs %s",
				   name_some(&denied, ARRAY_SIZE(needed)).text);
	else if (always_denies(policy, "statx"))
		survey_add_refusal(survey, "runc 1.4", "starting the program needs statx");
}

/* Only conditions can conflict, or make a filter too long. Few profiles are worth compiling. */
static bool might_not_compile(const struct policy *policy)
{
	size_t most_instructions = 0, abis = 0;

	for (enum abi abi = 0; abi < ABI_COUNT; abi++)
		abis += policy->serves[abi];
	vec_each(rule, &policy->rules)
		most_instructions += abis * (2 + 7 * rule->tests.count);
	if (most_instructions > BPF_MAXINSNS)
		return true;
	vec_each(rule, &policy->rules)
		for (const struct policy_rule *other = policy->rules.items;
		     rule->tests.count && other < rule; other++)
			if (other->call == rule->call && other->action != rule->action)
				return true;
	return false;
}

static void compile(const struct policy *policy, char *verdict)
{
	string_list left_out = { 0 };
	filter_program program = { 0 };

	signal(SIGPROF, SIG_DFL);
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value = { COMPILE_SECONDS } }, NULL);
	if (policy_compile(policy, &program, &left_out) < 0 && error_status() == STATUS_BAD_INPUT)
		snprintf(verdict, VERDICT_SIZE, "%s", error_message());
	else if (program.count > BPF_MAXINSNS)
		snprintf(verdict, VERDICT_SIZE,
			 "it compiles to %zu instructions, and the kernel takes %d", program.count,
			 BPF_MAXINSNS);
	_exit(0);
}

/* In a child, since libseccomp can take minutes over many conditions. */
static void check_compiles(const struct policy *policy, struct survey *survey)
{
	char *verdict =
		mmap(NULL, VERDICT_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child = verdict == MAP_FAILED ? -1 : fork();
	int status = -1;

	if (child == 0)
		compile(policy, verdict);
	if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
		say(&survey->notes,
		    "libseccomp did not compile the profile in %d s of CPU time, so a runtime may stall on it or refuse it.",
		    COMPILE_SECONDS);
	else if (*verdict)
		survey_add_refusal(survey, BOTH, "%s", verdict);
	if (verdict != MAP_FAILED)
		munmap(verdict, VERDICT_SIZE);
}

void oci_add_refusals(const cJSON *profile, enum oci_dialect dialect, const struct policy *policy,
		      struct survey *survey)
{
	const char *listener = text_of(profile, "listenerPath");

	if (dialect == OCI_PROFILE && json_first(oci_member(profile, "architectures")) &&
	    json_first(oci_member(profile, "archMap")))
		survey_add_refusal(survey, "Docker", "it has both architectures and archMap");
	if (policy->default_action == SECCOMP_RET_USER_NOTIF)
		survey_add_refusal(survey, "runc", "SCMP_ACT_NOTIFY cannot be the default action");
	check_errno(profile, "defaultAction", "defaultErrnoRet", survey);
	check_lists(profile, survey);
	json_each(rule, oci_member(profile, "syscalls"))
		check_rule(rule, dialect, listener && *listener, survey);
	check_start(policy, survey);
	if (survey->ceilings.count <= COMPILED_PROFILE_LIMIT && might_not_compile(policy))
		check_compiles(policy, survey);
}
