/* Writes a profile, reads it back as `seccomp` would, and checks that against the bounds. */
#include "base/phrase.h"
#include "seccomp/files/file.h"
#include "seccomp/profile/plan.h"

struct draft {
	enum thread_category first, end;
	struct room rooms[CATEGORY_ALL + 1];
	struct policy plans[CATEGORY_ALL + 1];
	/* The calls for which the format cannot say what a bound asks. */
	string_list withheld;
};

static void draft_free(struct draft *draft)
{
	array_each(room, draft->rooms)
		room_free(room);
	array_each(plan, draft->plans)
		policy_free(plan);
	string_list_free(&draft->withheld);
}

static void render(struct profile *profile, struct draft *draft, struct buffer *text)
{
	const struct policy *plan = &draft->plans[CATEGORY_ALL];
	autofree char *written = NULL;
	size_t size;
	FILE *out = xopen_memstream(&written, &size);

	for (enum thread_category category = draft->first; category < draft->end; category++) {
		policy_free(&draft->plans[category]);
		plan_make(profile, &profile->subjects[category], &draft->rooms[category],
			  &draft->withheld, &draft->plans[category]);
	}
	if (profile->format == PROFILE_OCI)
		write_oci(out, plan);
	else if (profile->format == PROFILE_OPERATOR)
		write_operator(out, profile, plan);
	else if (profile->format == PROFILE_SYSTEMD)
		write_systemd(out, profile, plan, &draft->withheld);
	else
		write_firecracker(out, profile, draft->plans);
	fclose(out);
	buffer_free(text);
	buffer_append(text, written, size);
}

/* A runtime runs what libseccomp makes of the rules, so that is checked too. */
static int check_compiled(struct room *room, const struct policy *policy, string_list *excess)
{
	scoped(filter_stack_free) filter_stack stack = { 0 };
	scoped(string_list_free) string_list left_out = { 0 };

	if (room->passes == ALWAYS || policy->older.count)
		return 0;
	TRY(policy_compile(policy, vec_push(&stack), &left_out));
	room_find_excess(room, &(struct survey_ceiling){ .stack = stack }, policy->native, excess);
	return 0;
}

static int check(struct profile *profile, struct draft *draft, const struct buffer *text,
		 struct survey *read, string_list *excess)
{
	autobuffer struct buffer copy = { 0 };

	buffer_append(&copy, text->data, text->size);
	TRY(survey_bytes(&copy, "the profile", &(struct file_assumptions){ profile->native },
			 read));
	for (enum thread_category category = draft->first; category < draft->end; category++) {
		const struct survey_ceiling *result =
			&read->ceilings.items[category - draft->first];

		room_find_excess(&draft->rooms[category], result, profile->native, excess);
		if (!read->refusals.count)
			TRY(check_compiled(&draft->rooms[category], &result->policy, excess));
	}
	return 0;
}

int profile_write(struct profile *profile, struct buffer *text, struct survey *result)
{
	bool by_category = profile->format == PROFILE_FIRECRACKER;
	scoped(draft_free) struct draft draft = { by_category ? 0 : CATEGORY_ALL,
						  CATEGORY_ALL + !by_category };
	/* Its rules all have one action, so that it cannot log some calls and deny others. */
	bool logs_all = by_category && profile->denial == SECCOMP_RET_LOG;
	scoped(string_list_free) string_list excess = { 0 };
	autosurvey struct survey read = { 0 };

	if (logs_all)
		say(&profile->warnings,
		    "--deny-with log lets every call through a Firecracker filter, whatever was refused before");
	for (enum thread_category category = draft.first; category < draft.end; category++)
		room_init(&draft.rooms[category],
			  logs_all ? &(bound_list){ 0 } : &profile->subjects[category].bounds);
	render(profile, &draft, text);
	TRY(check(profile, &draft, text, &read, &draft.withheld));
	if (draft.withheld.count) {
		survey_free(&read);
		read = (struct survey){ 0 };
		render(profile, &draft, text);
		TRY(check(profile, &draft, text, &read, &excess));
	}
	if (excess.count) {
		autofree char *names = join(&excess, " ");

		return fail_input(
			ERANGE,
			"this format cannot keep within the bounds, so nothing was written: %.300s",
			names);
	}
	if (profile->launcher <= LAUNCHER_NO_NEW_PRIVS)
		vec_each(refusal, &read.refusals)
			say(&profile->warnings, "%s would refuse this profile: %s", refusal->by,
			    refusal->because);
	if (result)
		*result = take(read);
	return 0;
}
