#include "upstream/feeds/ranges.h"

#define SEPARATORS " \t\n,;|"
#define OPERATORS "<>="
/* Deciding one version compares each range with each fix. */
#define RANGE_LIMIT 512

static bool parse_bound(const struct record *record, const char *text, struct version *version)
{
	return version_parse(record->engine, text, version) && !version->forked &&
	       !version->packaged;
}

static bool is_open(const char *text)
{
	return !text || streq(text, "*");
}

/* "1.2.*" ends where 1.3 begins. */
static bool parse_end(const struct record *record, const char *text, struct range *range)
{
	autofree char *branch = NULL;

	if (!ends_with(text, ".*"))
		return parse_bound(record, text, &range->to);
	branch = xstrndup(text, strlen(text) - strlen(".*"));
	if (record->engine->dated || !parse_bound(record, branch, &range->to) ||
	    range->to.numbers[range->to.count - 1] >= 999)
		return false;
	range->to.numbers[range->to.count - 1]++;
	range->to.stage = STAGE_PSEUDO;
	range->to.stage_number = 0;
	range->includes_to = true;
	return true;
}

static bool add_fix(struct record *record, const struct version *version)
{
	if (record->fixed.count == RANGE_LIMIT)
		return false;
	*vec_push(&record->fixed) = *version;
	return true;
}

bool ranges_add(struct record *record, const char *from, const char *to, bool includes_to,
		bool unaffected)
{
	struct range range = { .includes_to = includes_to, .unaffected = unaffected };

	if (record->ranges.count == RANGE_LIMIT || (!is_open(to) && !parse_end(record, to, &range)))
		return false;
	if (!is_open(from) && !streq(from, "0") && !parse_bound(record, from, &range.from)) {
		if (version_is_set(&range.to) && !range.includes_to && !unaffected)
			add_fix(record, &range.to);
		return false;
	}
	if (version_is_set(&range.to) && version_compare(&range.from, &range.to) >= 0 &&
	    !(range.includes_to && version_compare(&range.from, &range.to) == 0)) {
		/* Some authorities repeat the fix as the start, which leaves nothing in between. */
		if (!unaffected && version_compare(&range.from, &range.to) == 0)
			add_fix(record, &range.to);
		return false;
	}
	*vec_push(&record->ranges) = range;
	return true;
}

struct term {
	char relation[3];
	char word[128];
};

static bool next_term(const char **text, struct term *term)
{
	size_t length;

	*term = (struct term){ 0 };
	*text += strspn(*text, SEPARATORS);
	length = strspn(*text, OPERATORS);
	snprintf(term->relation, sizeof(term->relation), "%.*s", (int)length, *text);
	*text += length + strspn(*text + length, " ");
	length = strcspn(*text, SEPARATORS OPERATORS);
	snprintf(term->word, sizeof(term->word), "%.*s", (int)length, *text);
	*text += length;
	return *term->relation || *term->word;
}

/* Whether "- 1.14.3" or "through 1.14.3" follows; if so it is consumed. */
static bool next_is_span(const char **text, struct term *end)
{
	const char *rest = *text;

	if (!next_term(&rest, end) || *end->relation ||
	    !(streq(end->word, "-") || streq(end->word, "to") || streq(end->word, "through")) ||
	    !next_term(&rest, end))
		return false;
	*text = rest;
	return true;
}

/* Prose can turn a version's meaning round ("fixed in 1.4.4"), so none of it is believed. */
static bool holds_only_versions(const struct record *record, const char *text)
{
	struct term term, end;
	struct range unused;
	bool any = false;

	while (text && next_term(&text, &term)) {
		if (!streq(term.word, "0") && !parse_end(record, term.word, &unused))
			return false;
		if (next_is_span(&text, &end) && !parse_end(record, end.word, &unused))
			return false;
		any = true;
	}
	return any;
}

/* Each upper bound closes a range, which begins at the lower bound just before it, if any. */
bool ranges_add_text(struct record *record, const char *text)
{
	struct term term, from = { 0 }, end;
	bool whole = true;

	if (!holds_only_versions(record, text))
		return false;
	while (next_term(&text, &term)) {
		struct term pending = take(from);

		if (*pending.word && *term.relation != '<')
			whole &= ranges_add(record, pending.word, NULL, false, false);
		if (*term.relation == '<')
			whole &= ranges_add(record, *pending.word ? pending.word : NULL, term.word,
					    term.relation[1] == '=', false);
		else if (next_is_span(&text, &end))
			whole &= ranges_add(record, term.word, end.word, true, false);
		else if (*term.relation == '>')
			from = term; /* "> 1.0" is read as ">= 1.0", which errs towards exposure */
		else
			whole &= !streq(term.word, "0") && strlen(term.relation) <= 1 &&
				 ranges_add(record, term.word, term.word, true, false);
	}
	return (!*from.word || ranges_add(record, from.word, NULL, false, false)) && whole;
}

bool ranges_add_fixed(struct record *record, const char *text)
{
	struct version version;
	struct term term;

	if (parse_bound(record, text, &version))
		return add_fix(record, &version);
	if (!holds_only_versions(record, text) || strchr(text, '<'))
		return false;
	while (next_term(&text, &term))
		if (streq(term.relation, ">") || !parse_bound(record, term.word, &version) ||
		    !add_fix(record, &version))
			return false;
	return true;
}
