#include "report/cause.h"

#include <ctype.h>

#include "audit/assessor.h"
#include "base/terminal.h"
#include "host/mounts.h"
#include "report/merge.h"

#define GUEST "the guest "
/* Findings with no item are of a kind if their texts begin with so many of the same words. */
#define WORDS_OF_A_KIND 5

/* What a cause's later rows are to its first. */
enum kinship {
	KIN_NONE,
	KIN_IN_SHARE,
	KIN_SAME_RULE,
	KIN_SAME_WORDS,
};

bool axis_is_of_setup(const struct saved_axis *axis)
{
	return axis->assessor->answers >> FIRST_SETUP_QUESTION;
}

char *sentence_about(const struct saved_audit *audit, const char *text)
{
	bool of_guest = strncasecmp(text, GUEST, strlen(GUEST)) == 0;
	autofree char *brief = with_tilde(text + (of_guest ? strlen(GUEST) : 0), audit->home);
	char *sentence =
		xasprintf("%s%s%s", of_guest ? "It " : "", brief, ends_with(brief, ".") ? "" : ".");

	/* A name, such as io_uring_setup, keeps its spelling. */
	if (strchr(" ',", sentence[strspn(sentence, "abcdefghijklmnopqrstuvwxyz")]))
		*sentence = (char)toupper((unsigned char)*sentence);
	return sentence;
}

static const char *remedy_of(const struct evidence *row)
{
	return row->finding->remedy ?: row->rule ? row->rule->remedy : NULL;
}

static bool is_path(const struct evidence *row)
{
	return row->rule && row->item && *row->item == '/';
}

/* A share above the home is closed by hiding the home, which closes nothing else in it. */
static const char *reach_of(const struct saved_audit *audit, const struct evidence *share)
{
	return audit->home && path_below(audit->home, share->item) ? audit->home : share->item;
}

static bool lies_in_share(const struct saved_audit *audit, const struct evidence *row,
			  const struct evidence *share)
{
	if (!is_path(row) || !is_path(share) || !share->rule->is_share || row->rule->is_share ||
	    row->rule->grant != share->rule->grant ||
	    !path_below(row->item, reach_of(audit, share)))
		return false;
	/* What has a mount of its own stays when the share goes, and so does the workspace. */
	if (row->finding->share && !path_below(reach_of(audit, share), row->finding->share))
		return false;
	json_each(workspace, audit->workspaces)
		if (path_below(row->item, json_string(workspace, "path") ?: "/"))
			return false;
	return true;
}

static enum kinship kinship(const struct saved_audit *audit, const struct cause *cause,
			    const struct evidence *row)
{
	const struct evidence *first = *cause->rows.items;
	bool alike = row->severity == first->severity || !cause->of_setup;

	if (lies_in_share(audit, row, first))
		return KIN_IN_SHARE;
	if (alike && row->rule && row->rule == first->rule && row->item && first->item)
		return KIN_SAME_RULE;
	if (alike && !row->item && !first->item &&
	    words_in_common(evidence_text(row), evidence_text(first)) >= WORDS_OF_A_KIND)
		return KIN_SAME_WORDS;
	return KIN_NONE;
}

static bool holds_others(const struct saved_audit *audit, const struct cause *cause)
{
	return cause->rows.count > 1 && kinship(audit, cause, cause->rows.items[1]) == KIN_IN_SHARE;
}

/* The innermost share that the row lies in, or else the first cause of its kind, or NULL. */
static struct cause *find_cause(const struct saved_audit *audit, const struct evidence *row,
				cause_list *causes)
{
	struct cause *share = NULL, *alike = NULL;

	vec_each(cause, causes) {
		enum kinship kin = kinship(audit, cause, row);

		if (kin == KIN_IN_SHARE &&
		    (!share || path_below(cause->rows.items[0]->item, share->rows.items[0]->item)))
			share = cause;
		if (kin > KIN_IN_SHARE && !alike)
			alike = cause;
	}
	return share ?: alike;
}

static void add_row(const struct saved_audit *audit, const struct saved_axis *axis,
		    const struct evidence *row, cause_list *causes)
{
	struct cause *chosen =
		row->rule && row->rule->is_share ? NULL : find_cause(audit, row, causes);

	if (!chosen) {
		chosen = vec_push(causes);
		*chosen = (struct cause){ row->severity, axis_is_of_setup(axis), .audit = audit };
	}
	*vec_push(&chosen->rows) = row;
	if (row->severity < chosen->severity)
		chosen->severity = row->severity;
}

/* The shares first, so that what lies in them finds them. */
static void gather(const struct saved_audit *audit, bool shares, cause_list *causes)
{
	for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++)
		vec_each(axis, &audit->axes)
			vec_each(row, &axis->evidence)
				if (row->finding && row->severity == severity &&
				    (row->rule && row->rule->is_share) == shares)
					add_row(audit, axis, row, causes);
}

/* Shares with nothing of note in them are told together, like the findings of any other rule. */
static void join_bare_shares(const struct saved_audit *audit, cause_list *causes)
{
	size_t kept = 0;

	vec_each(cause, causes) {
		struct cause *other = causes->items, *end = causes->items + kept;

		while (other < end && (cause->rows.count > 1 || holds_others(audit, other) ||
				       kinship(audit, other, *cause->rows.items) != KIN_SAME_RULE))
			other++;
		if (other == end) {
			causes->items[kept++] = *cause;
		} else {
			*vec_push(&other->rows) = *cause->rows.items;
			vec_free(&cause->rows);
		}
	}
	causes->count = kept;
}

/* "a", "a and b", or "a and 7 more". Unlike name_some(), it cuts no path short. */
static char *name_items(const struct cause *cause, size_t first)
{
	const struct evidence *const *rows = cause->rows.items + first;
	size_t count = cause->rows.count - first;

	if (count <= 2)
		return xasprintf("%s%s%s", rows[0]->item, count == 2 ? " and " : "",
				 count == 2 ? rows[1]->item : "");
	return xasprintf("%s and %s more", rows[0]->item, format_count(count - 1).text);
}

static char *tell_share(const struct saved_audit *audit, const struct cause *cause)
{
	const struct evidence *share = *cause->rows.items;
	bool is_read = share->rule->grant == GRANT_READ;
	const char *place = reach_of(audit, share);
	autofree char *items = name_items(cause, 1);
	size_t count = cause->rows.count - 1;

	return xasprintf(
		GUEST "can %s %s, with %s in it: %s", is_read ? "read" : "change",
		place == audit->home ? "your home" : place,
		is_read ? counted(count, "secret", "secrets").text
			: counted(count, "file that the host runs", "files that the host runs")
				  .text,
		items);
}

static char *tell(const struct saved_audit *audit, const struct cause *cause)
{
	const struct evidence *first = *cause->rows.items;
	scoped(string_list_free) string_list sentences = { 0 };
	autovec name_list texts = { 0 };
	autofree char *items = NULL;

	if (holds_others(audit, cause))
		return tell_share(audit, cause);
	/* An engine's findings are written for those who know kernels, and its rule for anyone. */
	if (!cause->of_setup && first->rule && first->item) {
		items = name_items(cause, 0);
		return xasprintf("%s: %s", first->rule->title, items);
	}
	if (cause->rows.count == 1)
		return xstrdup(evidence_text(first));
	/* An item such as "udp" or "signal" says nothing outside its sentence. */
	if (first->item && first->item[strspn(first->item, "abcdefghijklmnopqrstuvwxyz46")]) {
		items = name_items(cause, 1);
		return xasprintf("%s; likewise %s", evidence_text(first), items);
	}
	vec_each(row, &cause->rows)
		*vec_push(&texts) = *vec_push(&sentences) =
			sentence_about(audit, evidence_text(*row));
	return sentences_merge(&texts);
}

static void describe(const struct saved_audit *audit, struct cause *cause)
{
	autofree char *text = tell(audit, cause);
	autovec name_list remedies = { 0 };

	cause->text = sentence_about(audit, text);
	vec_each(row, &cause->rows)
		if (remedy_of(*row) && !name_list_has(&remedies, remedy_of(*row)) &&
		    (row == cause->rows.items || !holds_others(audit, cause)))
			*vec_push(&remedies) = remedy_of(*row);
	if (remedies.count)
		cause->remedy = sentences_merge(&remedies);
	if (remedies.count > 1)
		cause->first_remedy = xasprintf("%s Do likewise for the rest.", *remedies.items);
}

static bool has_same_change(const struct cause *one, const struct cause *other)
{
	const struct rule *rule = one->rows.items[0]->rule;

	/* A rule's own remedy is general advice, and names no change. */
	return rule && one->of_setup == other->of_setup && streq(one->remedy, other->remedy) &&
	       !streq(one->remedy, rule->remedy);
}

/* The causes are sorted, so each joins a graver one. */
static void join_by_change(cause_list *causes)
{
	size_t kept = 0;

	vec_each(cause, causes) {
		struct cause *other = causes->items;

		while (other < causes->items + kept && !has_same_change(other, cause))
			other++;
		if (other == causes->items + kept) {
			causes->items[kept++] = *cause;
			continue;
		}
		vec_each(row, &cause->rows)
			*vec_push(&other->rows) = *row;
		other->joined += cause->rows.count;
		cause_free(cause);
	}
	causes->count = kept;
	vec_each(cause, causes) {
		autofree char *text = cause->joined ? take(cause->text) : NULL;

		if (text)
			cause->text = xasprintf(
				"%s The same change closes %s.", text,
				counted(cause->joined, "more finding", "more findings").text);
	}
}

/* First a sandbox that is off, then a way to the host's root, to its files, and out. */
static int gravity(const struct cause *cause)
{
	enum scenario_link gravest = LINK_WAY_OUT + 1;

	vec_each(row, &cause->rows)
		if (streq(evidence_id(*row), "agent.unsandboxed") &&
		    is_one_of((*row)->item, "shell", "fail-open"))
			return -1;
	vec_each(row, &cause->rows)
		if ((*row)->rule && (*row)->rule->feeds && (*row)->rule->feeds < gravest)
			gravest = (*row)->rule->feeds;
	return gravest == LINK_TAKEOVER ? 0 : gravest < LINK_WAY_OUT ? 1 : 2;
}

static int compare_causes(const void *left_item, const void *right_item)
{
	const struct cause *left = left_item, *right = right_item;

	return compare_values(left->severity, right->severity) ?:
	       compare_values(right->of_setup, left->of_setup) ?:
	       compare_values(gravity(left), gravity(right)) ?:
	       compare_values(left->of_setup ? right->rows.count : 0, left->of_setup ? left->rows.count : 0) ?:
	       compare_values(left->place, right->place);
}

void causes_find(const struct saved_audit *audit, cause_list *causes)
{
	gather(audit, true, causes);
	gather(audit, false, causes);
	join_bare_shares(audit, causes);
	vec_each(cause, causes) {
		cause->place = cause - causes->items;
		describe(audit, cause);
	}
	vec_sort(causes, compare_causes);
	join_by_change(causes);
}

void cause_free(struct cause *cause)
{
	vec_free(&cause->rows);
	vec_free(&cause->subjects);
	free(cause->text);
	free(cause->remedy);
	free(cause->first_remedy);
}

void causes_free(cause_list *causes)
{
	vec_each(cause, causes)
		cause_free(cause);
	vec_free(causes);
}
