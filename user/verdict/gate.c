#include "verdict/gate.h"

#include "base/buffer.h"
#include "base/document.h"
#include "base/file.h"
#include "base/json_lookup.h"
#include "base/phrase.h"

#define BLANKS " \t"

/* A plural is taken too, since "--fail-on leaks" is what people type. */
static int parse_kind(const char *word, enum change_kind *kind)
{
	autobuffer struct buffer known = { 0 };

	for (*kind = 0; *kind < CHANGE_KIND_COUNT; ++*kind) {
		const char *name = change_kind_names[*kind];
		size_t length = strlen(name);

		if (strncasecmp(word, name, length) == 0 && is_one_of(word + length, "", "s", "S"))
			return 0;
		buffer_printf(&known, "%s%s", *kind ? ", " : "", name);
	}
	return fail_input(EINVAL, "unknown kind '%.40s'; the kinds are %s", word,
			  buffer_text(&known));
}

int gate_choose(struct gate *gate, const string_list *words)
{
	vec_each(word, words) {
		enum change_kind kind;

		if (strcasecmp(*word, "all") == 0) {
			gate->chosen = ALL_KINDS;
			continue;
		}
		TRY(parse_kind(*word, &kind));
		gate->chosen |= 1U << kind;
	}
	return 0;
}

static int compare_acceptances(const void *left_item, const void *right_item)
{
	const struct acceptance *left = left_item, *right = right_item;

	return compare_values(left->kind, right->kind) ?: strcmp(left->item, right->item);
}

static int accept_one(struct gate *gate, const char *kind_name, const char *item)
{
	enum change_kind kind;

	TRY(parse_kind(kind_name, &kind));
	*vec_push(&gate->accepted) = (struct acceptance){ kind, xstrdup(item) };
	return 0;
}

/* A change shows a path's blanks and # as _. After a path, a comment needs a blank before it. */
static void respell_path(char *line)
{
	char *at = strstr(line, ":/");

	if (!at || at > strchrnul(line, '#'))
		return;
	for (; *at; at++) {
		size_t blanks = strspn(at, BLANKS);

		if (blanks && (!at[blanks] || at[blanks] == '#'))
			return;
		if (*at == ' ' || *at == '#')
			*at = '_';
	}
}

static int accept_line(struct gate *gate, char *line)
{
	char *rest, *kind, *item;

	respell_path(line);
	kind = strtok_r(strsep(&line, "#"), BLANKS, &rest);
	if (!kind)
		return 0;
	item = strtok_r(NULL, BLANKS, &rest);
	if (!item || strtok_r(NULL, BLANKS, &rest))
		return fail_input(EINVAL,
				  "expected a kind and an item, such as 'syscall openat'; a "
				  "comment begins with #");
	return accept_one(gate, kind, item);
}

static int accept_lines(struct gate *gate, const char *text)
{
	autofree char *copy = xstrdup(text);
	char *rest = copy;

	for (size_t number = 1; rest; number++) {
		int rc = accept_line(gate, strsep(&rest, "\r\n"));

		if (rc < 0)
			return fail_context(rc, "line %zu", number);
	}
	return 0;
}

static int accept_document(struct gate *gate, const char *text)
{
	autojson cJSON *document = NULL;
	const cJSON *changes;

	TRY(json_parse(text, strlen(text), &document));
	TRY(document_check(document, "diff"));
	TRY(json_need_array(document, "changes", &changes));
	json_each(change, changes) {
		const char *kind, *item, *status;

		TRY(json_need_string(change, "kind", &kind));
		TRY(json_need_string(change, "item", &item));
		TRY(json_need_string(change, "status", &status));
		if (is_one_of(status, change_status_names[CHANGE_FAILS],
			      change_status_names[CHANGE_ACCEPTED]))
			TRY(accept_one(gate, kind, item));
	}
	return 0;
}

int gate_accept(struct gate *gate, const char *text)
{
	TRY(text[strspn(text, BLANKS "\r\n")] == '{' ? accept_document(gate, text)
						     : accept_lines(gate, text));
	vec_sort(&gate->accepted, compare_acceptances);
	return 0;
}

int gate_accept_files(struct gate *gate, const string_list *paths)
{
	vec_each(path, paths) {
		autobuffer struct buffer text = { 0 };
		int rc;

		TRY(input_read_text(*path, &text));
		rc = gate_accept(gate, buffer_text(&text));
		if (rc < 0)
			return fail_context(rc, "%s", *path);
	}
	return 0;
}

static int compare_identities(const struct change *left, const struct change *right)
{
	return compare_values(left->status, right->status) ?:
	       compare_values(left->kind, right->kind) ?: strcmp(left->item, right->item);
}

static int compare_changes(const void *left_item, const void *right_item)
{
	const struct change *left = left_item, *right = right_item;

	return compare_identities(left, right) ?: strcmp(left->text, right->text);
}

/* Several workloads or threads can show the same change. */
static void drop_repeats(struct diff *diff)
{
	size_t kept = 0;

	vec_sort(&diff->changes, compare_changes);
	vec_each(change, &diff->changes) {
		if (kept && compare_identities(&diff->changes.items[kept - 1], change) == 0) {
			free(change->item);
			free(change->text);
		} else {
			diff->changes.items[kept++] = *change;
		}
	}
	diff->changes.count = kept;
}

static int choose_kinds(const struct gate *gate, struct diff *diff)
{
	/* Observed calls vary from run to run, and a verdict can slip with the calendar alone. */
	unsigned int unsteady =
		streq(diff->documents, "audit") ? OBSERVED_KINDS | KIND(VERDICT) : 0;

	diff->gated = diff->possible & (gate->chosen ?: ~unsteady);
	if (!diff->gated)
		return fail_input(EINVAL, "--fail-on names no kind that %s documents can show",
				  diff->documents);
	if (!gate->chosen || gate->chosen == ALL_KINDS)
		return 0;
	for (enum change_kind kind = 0; kind < CHANGE_KIND_COUNT; kind++)
		if (diff->gated & ~diff->compared & ~KIND(UNMEASURED) & 1U << kind)
			diff_unmeasured(diff, 1U << kind, change_kind_names[kind],
					"--fail-on names this kind, and it could not be compared");
	return 0;
}

int gate_apply(const struct gate *gate, struct diff *diff)
{
	autofree bool *used = xcalloc(gate->accepted.count + 1, sizeof(*used));
	autovec name_list unused = { 0 };

	TRY(choose_kinds(gate, diff));
	vec_each(change, &diff->changes) {
		struct acceptance key = { change->kind, change->item };
		const struct acceptance *found = NULL;

		if (change->status == CHANGE_IMPROVES)
			continue;
		if (gate->accepted.count)
			found = bsearch(&key, gate->accepted.items, gate->accepted.count,
					sizeof(key), compare_acceptances);
		if (found) {
			used[found - gate->accepted.items] = true;
			change->status = CHANGE_ACCEPTED;
		} else if (!(diff->gated & (1U << change->kind | change->hides))) {
			change->status = CHANGE_UNGATED;
		}
	}
	drop_repeats(diff);
	for (size_t i = 0; i < gate->accepted.count; i++)
		if (!used[i])
			*vec_push(&unused) = gate->accepted.items[i].item;
	if (unused.count)
		diff_note(diff, "Accepted, but not among the changes: %s.",
			  name_some(&unused, 6).text);
	return 0;
}

void gate_free(struct gate *gate)
{
	vec_each(acceptance, &gate->accepted)
		free(acceptance->item);
	vec_free(&gate->accepted);
}
