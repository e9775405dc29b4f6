#include "upstream/aliases.h"

/* Disjoint sets of ids. Each set's root is the id that it goes by. */
struct sets {
	id_list ids;
	size_t *parents;
};

static void sets_free(struct sets *sets)
{
	vec_free(&sets->ids);
	free(sets->parents);
}

static bool find_root(struct sets *sets, const char *id, size_t *root)
{
	const char **found = id_list_find(&sets->ids, id);

	if (!found)
		return false;
	for (*root = found - sets->ids.items; sets->parents[*root] != *root;)
		*root = sets->parents[*root] = sets->parents[sets->parents[*root]];
	return true;
}

static int precedence(const char *id)
{
	return id_is_cve(id) ? 0 : starts_with(id, "GHSA-") ? 1 : 2;
}

static void join(struct sets *sets, const char *left_id, const char *right_id)
{
	size_t left, right;
	int order;

	if (!find_root(sets, left_id, &left) || !find_root(sets, right_id, &right) ||
	    (id_is_cve(sets->ids.items[left]) && id_is_cve(sets->ids.items[right])))
		return;
	order = precedence(sets->ids.items[left]) - precedence(sets->ids.items[right])
			?: compare_values(left, right);
	if (order < 0)
		sets->parents[right] = left;
	else
		sets->parents[left] = right;
}

static bool makes_advisory(const struct record *record, const struct engine *engine)
{
	return record->engine == engine && !record->withdrawn && !record->distribution;
}

static void sets_build(struct sets *sets, const struct database *database,
		       const struct engine *engine)
{
	vec_each(record, &database->records)
		if (makes_advisory(record, engine))
			record_list_ids(record, &sets->ids);
	id_list_settle(&sets->ids);
	sets->parents = xcalloc(sets->ids.count + 1, sizeof(*sets->parents));
	for (size_t i = 0; i < sets->ids.count; i++)
		sets->parents[i] = i;
	vec_each(record, &database->records)
		if (makes_advisory(record, engine))
			vec_each(alias, &record->aliases)
				join(sets, record->id, *alias);
}

static int compare_grouped(const void *left_item, const void *right_item)
{
	const struct grouped_record *left = left_item, *right = right_item;

	return strcmp(left->group, right->group) ?: compare_values(left->record, right->record);
}

void aliases_group(const struct database *database, const struct engine *engine,
		   grouped_records *grouped)
{
	scoped(sets_free) struct sets sets = { 0 };

	sets_build(&sets, database, engine);
	vec_each(record, &database->records) {
		size_t own, other;

		if ((record->engine && record->engine != engine) ||
		    !find_root(&sets, record->id, &own))
			continue;
		*vec_push(grouped) = (struct grouped_record){ sets.ids.items[own], record };
		if (!makes_advisory(record, engine))
			continue;
		vec_each(alias, &record->aliases)
			if (id_is_cve(*alias) && find_root(&sets, *alias, &other) && other != own)
				*vec_push(grouped) = (struct grouped_record){ *alias, record };
	}
	vec_sort(grouped, compare_grouped);
}
