#include "verdict/qualification.h"

#include "verdict/scenario.h"

const struct question_text questions[QUESTION_COUNT] = {
	{ "escape", "Escape", "How hard is it to reach the host?",
	  "Qualifies with no Escape CVE in the window, and a continuous public fuzzer or every "
	  "thread filtered to at most 100 calls. Fails with 3 Escape CVEs and an unfiltered host "
	  "kernel. An installation also fails on an unfiltered host kernel alone, or on a known "
	  "escape in its version." },
	{ "recon", "Recon", "What does the guest learn of it?",
	  "Qualifies with no leak. Fails where 3 of the 28 facts leak." },
	{ "hardening", "Hardening", "Can more layers be added?",
	  "Qualifies where every layer can be attached. Fails where 2 cannot." },
	{ "patching", "Patching", "Do upstream's fixes arrive?",
	  "Qualifies where the pin is current. Fails where it is frozen or opaque, or a "
	  "distribution has declined a fix." },
	{ "access", "Access", "Can it change the host?",
	  "Qualifies with nothing writable outside the workspace, and no shared namespace, host "
	  "socket or dangerous capability. Fails where the guest can take the host over, or plant "
	  "something that the host later runs." },
	{ "data", "Data", "What can it take, and send out?",
	  "Qualifies with no secret in reach, and no way out but what was declared. Fails where it "
	  "has both a secret and a way out." },
	{ "resources", "Resources", "Can it starve the host?",
	  "Qualifies where memory, tasks and CPU are bounded. Fails where neither memory nor tasks "
	  "are." },
};

const char *const verdict_names[VERDICT_COUNT] = { "fails", "unknown", "caveats", "qualifies" };

static int compare_grounds(const void *left_item, const void *right_item)
{
	const struct ground *left = *(const struct ground *const *)left_item;
	const struct ground *right = *(const struct ground *const *)right_item;

	return compare_values(left->verdict, right->verdict) ?:
	       compare_values(left->position, right->position) ?: compare_values(left, right);
}

/* Caveats are told with the strengths. Nothing softens a failure or a gap. */
static void answer_question(const ground_list *grounds, enum question question,
			    struct question_answer *answer)
{
	autovec VEC(const struct ground *) told = { 0 };
	enum verdict worst = VERDICT_COUNT;

	vec_each(ground, grounds)
		if (ground->question == question && ground->verdict < worst)
			worst = ground->verdict;
	vec_each(ground, grounds)
		if (ground->question == question &&
		    (ground->verdict == worst || worst == VERDICT_CAVEATS))
			*vec_push(&told) = ground;
	vec_sort(&told, compare_grounds);
	vec_each(ground, &told)
		string_list_add(&answer->reasons, (*ground)->text);
	answer->verdict = told.count ? worst : VERDICT_UNKNOWN;
	if (!told.count)
		string_list_add(&answer->reasons, "No axis measured it.");
}

void qualification_make(const struct saved_audit *audit, struct qualification *qualification)
{
	autovec ground_list grounds = { 0 };

	vec_each(axis, &audit->axes)
		if (axis->assessor->qualify)
			axis->assessor->qualify(audit, &grounds);
	scenarios_add_grounds(audit, &grounds);
	for (enum question question = 0; question < QUESTION_COUNT; question++)
		answer_question(&grounds, question, &qualification->on[question]);
	vec_each(ground, &grounds)
		free(ground->text);
}

void qualification_free(struct qualification *qualification)
{
	array_each(answer, qualification->on)
		string_list_free(&answer->reasons);
}

int questions_parse(const string_list *words, unsigned int *set)
{
	*set = 0;
	vec_each(word, words) {
		autobuffer struct buffer keys = { 0 };
		enum question question = 0;

		for (; question < QUESTION_COUNT && strcasecmp(*word, questions[question].key) != 0;
		     question++)
			buffer_printf(&keys, "%s%s", question ? ", " : "", questions[question].key);
		if (question == QUESTION_COUNT)
			return fail_input(EINVAL, "unknown question '%s'; choose from %s", *word,
					  keys.data);
		*set |= 1U << question;
	}
	return 0;
}
