/* The table of evidence: less of it never gives a better verdict, nor passes a gate. */
#include "tests/lib/unit.h"

#include "verdict/policy.h"

static const char *const items[] = { NULL, "/", "/home/d", "/home/d/.ssh/id", "/srv", "TOKEN" };

static const char *const policies[] = {
	"require: [access, data, resources]",
	"require: {access: qualifies}",
	"require: {data: qualifies}",
	"require: {resources: qualifies}",
	"allow: {read: [/srv], write: []}",
	"allow: {reach: [network.dns]}",
	"forbid: {rule: secrets.file, item: /home/d/.ssh}",
	"forbid: {rule: boundary.*, severity: high}",
	"{require: {data: caveats}, waivers: [{rule: network.*, reason: ours}, {rule: boundary.*, reason: ours}]}",
};

static void judge_at_random(const struct axis *axis, uint64_t *seed, struct axis_outcome *outcome)
{
	for (const struct rule *rule = axis->rules; rule->id; rule++) {
		const char *item = items[random_below(seed, ARRAY_SIZE(items))];
		enum severity severity =
			rule->worst + random_below(seed, SEVERITY_COUNT - rule->worst);
		uint64_t state = random_below(seed, 30);

		if (state < 2)
			findings_add(&outcome->findings, rule, severity, item, "open");
		if (state == 2)
			evidence_unknown(&outcome->evidence, rule, severity, item, "not tried");
		evidence_close(&outcome->evidence, rule, NULL, FINDING_OBSERVED, "read");
	}
}

static void judge_nothing(const void *state, struct axis_outcome *outcome)
{
}

static void write_axis(struct json_writer *json, const struct axis *axis, uint64_t *seed)
{
	scoped(axis_outcome_free) struct axis_outcome outcome = { 0 };
	struct axis judged = *axis;

	judged.judge = judge_nothing;
	if (seed)
		judge_at_random(axis, seed, &outcome);
	axis_judge(&judged, NULL, &outcome);
	json_open_object(json, axis->name);
	json_put_string(json, "verdict", axis_verdict_name(outcome.verdict));
	json_put_string(json, "reason", outcome.reason);
	findings_write(json, &outcome.findings);
	evidence_write(json, &outcome.evidence);
	for (const char *const *key = ARGV("shares", "limits"); *key; key++) {
		json_open_array(json, *key);
		json_close_array(json);
	}
	json_close_object(json);
}

/* Without a seed, no judge says anything. */
static cJSON *random_audit(uint64_t *seed)
{
	autofree char *text = NULL;
	size_t size = 0;
	struct json_writer json = { .out = xopen_memstream(&text, &size) };
	cJSON *audit;

	json_open_object(&json, NULL);
	json_open_object(&json, "axes");
	registry_each(axis, axes)
		if ((*axis)->proves && !(*axis)->assessor->applies)
			write_axis(&json, *axis, seed);
	json_close_object(&json);
	json_close_object(&json);
	fclose(json.out);
	assert_ok(json_parse(text, size, &audit));
	return audit;
}

struct answers {
	enum verdict on[QUESTION_COUNT];
	bool passes[ARRAY_SIZE(policies)];
};

static struct answers answers_of(const cJSON *document)
{
	autoqualification struct qualification qualification = { 0 };
	autosaved struct saved_audit audit = { 0 };
	struct answers answers;

	saved_audit_read(document, false, &audit);
	qualification_make(&audit, &qualification);
	for (enum question question = 0; question < QUESTION_COUNT; question++)
		answers.on[question] = qualification.on[question].verdict;
	array_each(text, policies) {
		scoped(violations_free) violation_list violations = { 0 };
		autopolicy struct audit_policy policy = { 0 };

		assert_ok(audit_policy_parse("policy", *text, &policy));
		policy_check(&policy, &audit, &violations);
		answers.passes[text - policies] = !violations_standing(&violations);
	}
	return answers;
}

/* A failure may become unknown, which passes no gate either. */
static void assert_no_better(const struct answers *before, const cJSON *document)
{
	struct answers after = answers_of(document);
	bool better = false;

	for (enum question question = 0; question < QUESTION_COUNT; question++)
		better |= after.on[question] > before->on[question] &&
			  after.on[question] > VERDICT_UNKNOWN;
	for (size_t i = 0; i < ARRAY_SIZE(policies); i++)
		better |= after.passes[i] > before->passes[i];
	if (better)
		unit_fail("it got better", cJSON_PrintUnformatted(document), __FILE__, __LINE__);
}

static void break_something(cJSON *holder, uint64_t *seed)
{
	cJSON *node =
		cJSON_GetArrayItem(holder, (int)random_below(seed, cJSON_GetArraySize(holder)));
	cJSON *nonsense;

	while (node->child && random_below(seed, 4)) {
		holder = node;
		node = cJSON_GetArrayItem(holder,
					  (int)random_below(seed, cJSON_GetArraySize(holder)));
	}
	if (random_below(seed, 2)) {
		cJSON_Delete(cJSON_DetachItemViaPointer(holder, node));
		return;
	}
	nonsense = random_below(seed, 2) ? cJSON_CreateNumber(-7) : cJSON_CreateArray();
	nonsense->string = take(node->string);
	cJSON_ReplaceItemViaPointer(holder, node, nonsense);
}

static void a_dropped_or_broken_record_improves_nothing(void **state)
{
	size_t seen[VERDICT_COUNT] = { 0 };
	uint64_t seed = 24;

	for (int round = 0; round < MANY_ROUNDS(1000); round++) {
		autojson cJSON *audit = random_audit(&seed);
		struct answers whole = answers_of(audit);

		seen[whole.on[QUESTION_ACCESS]]++;
		for (int attempt = 0; attempt < 20; attempt++) {
			autojson cJSON *broken = cJSON_Duplicate(audit, true);

			break_something((cJSON *)json_object(broken, "axes"), &seed);
			assert_no_better(&whole, broken);
		}
	}
	array_each(count, seen)
		assert_true(*count > 0);
}

static void a_further_finding_improves_nothing(void **state)
{
	uint64_t seed = 25;

	for (int round = 0; round < MANY_ROUNDS(2000); round++) {
		autojson cJSON *audit = random_audit(&seed), *other = random_audit(&seed);
		struct answers before = answers_of(audit);
		const cJSON *axis;

		cJSON_ArrayForEach(axis, json_object(other, "axes"))
			json_each(finding, json_array(axis, "findings"))
				cJSON_AddItemToArray(
					(cJSON *)json_array(json_object(json_object(audit, "axes"),
									axis->string),
							    "findings"),
					cJSON_Duplicate(finding, true));
		assert_no_better(&before, audit);
	}
}

static void a_judge_that_says_nothing_closes_nothing(void **state)
{
	autojson cJSON *audit = random_audit(NULL);
	struct answers answers = answers_of(audit);

	assert_string_equal(json_text(audit, "axes.boundary.verdict"), "inconclusive");
	array_each(verdict, answers.on)
		assert_int_equal(*verdict, VERDICT_UNKNOWN);
	array_each(text, policies)
		assert_int_equal(answers.passes[text - policies], !!strstr(*text, "waivers"));
}

static void a_released_audit_is_upgraded_as_it_is_read(void **state)
{
	autojson cJSON *document = NULL;
	autosaved struct saved_audit audit = { 0 };

	assert_ok(json_load("tests/samples/formats/audit-1-without-evidence.json", &document));
	saved_audit_read(document, false, &audit);
	assert_int_equal(saved_evidence(&audit, rule_find("boundary.host-read"), "/srv")->state,
			 EVIDENCE_OPEN);
	assert_int_equal(saved_evidence(&audit, rule_find("network.dns"), NULL)->state,
			 EVIDENCE_CLOSED);
	/* That release left most of a shared root unsearched, and called it closed. */
	assert_int_equal(saved_evidence(&audit, rule_find("secrets.file"), "/srv/.env")->state,
			 EVIDENCE_UNKNOWN);
	assert_int_equal(answers_of(document).on[QUESTION_RESOURCES], VERDICT_FAILS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_dropped_or_broken_record_improves_nothing),
		cmocka_unit_test(a_further_finding_improves_nothing),
		cmocka_unit_test(a_judge_that_says_nothing_closes_nothing),
		cmocka_unit_test(a_released_audit_is_upgraded_as_it_is_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
