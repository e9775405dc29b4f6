#include "axes/neighbours/neighbours.h"

/* Under each rule. With 1,000 tenants on one bridge, every pair would be a million findings. */
#define TENANTS_NAMED 8

const struct rule neighbours_rules[] = {
	[RULE_NAMESPACE] = { "neighbours.namespace",
			     "The guest shares a namespace with another sandbox",
			     "It sees the other's processes, files, memory segments or loopback as its own.",
			     "Give each sandbox namespaces of its own.",
			     .fails = QUESTION(SEPARATION),
			     .checked =
				     "The namespaces of every sandbox on the host are compared by identity. A pod's containers are one tenant." },
	[RULE_FILE] = { "neighbours.file", "The guest can change a file that another sandbox uses",
			"It can read what the other keeps there, and alter what the other then trusts.",
			"Give each sandbox a volume or disk of its own, or share it read-only with both.",
			.fails = QUESTION(SEPARATION),
			.checked =
				"Mounts, overlay layers, served directories and open disk images are compared by device and path or inode. None is opened." },
	[RULE_NETWORK] = { "neighbours.network",
			   "The guest can reach another sandbox over a network",
			   "Servers in a sandbox seldom expect a hostile neighbour.",
			   "Give each a network of its own, or say in a policy that they belong together.",
			   .fails = QUESTION(SEPARATION),
			   .checked =
				   "The other sandboxes' addresses are held against the ceiling of the guest's routes and firewalls. No packet is sent." },
	[RULE_USER] = { "neighbours.user",
			"The guest runs as the same host user as another sandbox",
			"Whoever breaks out of one can signal the other, trace it and open its files.",
			"Run each sandbox under a uid of its own.", .worst = SEVERITY_MEDIUM,
			.checked = "The host's uids of the workloads and VMMs are compared." },
	{ 0 },
};

typedef VEC(const struct relation *) relation_index;

/* The containers of a pod have one address, and are one party to a connection. */
static int compare_parties(const struct relation *left, const struct relation *right)
{
	uint64_t one = left->other->namespaces[NAMESPACE_NET],
		 other = right->other->namespaces[NAMESPACE_NET];

	return compare_values(left->other->family, right->other->family) ?: compare_values(one, other) ?:
	       left->rule == RULE_NETWORK && one ? 0 : compare_values(left->other, right->other);
}

static int compare_by_tenant(const void *left_item, const void *right_item)
{
	const struct relation *left = *(const struct relation *const *)left_item;
	const struct relation *right = *(const struct relation *const *)right_item;

	return compare_parties(left, right) ?: compare_values(left->severity, right->severity) ?:
	       strcmp(left->other->name, right->other->name) ?: compare_values(left, right);
}

static int compare_by_gravity(const void *left_item, const void *right_item)
{
	const struct relation *left = *(const struct relation *const *)left_item;
	const struct relation *right = *(const struct relation *const *)right_item;

	return compare_values(left->severity, right->severity)
		       ?: strcmp(left->other->name, right->other->name);
}

/* The gravest with each tenant, the gravest of those first. */
static void choose(const relation_list *relations, enum neighbours_rule rule,
		   relation_index *chosen)
{
	size_t kept = 0;

	vec_each(relation, relations)
		if (relation->rule == rule)
			*vec_push(chosen) = relation;
	vec_sort(chosen, compare_by_tenant);
	vec_each(relation, chosen)
		if (!kept || compare_parties(chosen->items[kept - 1], *relation))
			chosen->items[kept++] = *relation;
	chosen->count = kept;
	vec_sort(chosen, compare_by_gravity);
}

static void add_finding(struct axis_outcome *outcome, const struct relation *relation,
			const char *item, const char *name)
{
	findings_add(&outcome->findings, &neighbours_rules[relation->rule], relation->severity,
		     item, "%s%s%s", relation->before, name, relation->after)
		->basis = relation->basis;
}

/* Their item is the pattern that their names have in common, which a policy can then accept. */
static void add_rest(struct axis_outcome *outcome, const relation_index *chosen)
{
	const struct relation *first = chosen->items[TENANTS_NAMED];
	size_t common = strlen(first->other->name);
	autofree char *pattern = NULL, *name = NULL;

	for (size_t i = TENANTS_NAMED; i < chosen->count; i++)
		while (strncmp(chosen->items[i]->other->name, first->other->name, common) != 0)
			common--;
	pattern = xasprintf("%.*s*", (int)common, first->other->name);
	name = xasprintf("%s (and %zu more like it)", first->other->name,
			 chosen->count - TENANTS_NAMED - 1);
	add_finding(outcome, first, pattern, name);
}

static const char *first_unread(const struct neighbourhood *place, enum neighbours_rule rule)
{
	if (place->tenancy->unreadable)
		return "not every process of the host can be looked at" NEEDS_SUDO;
	vec_each(tenant, &place->tenancy->tenants) {
		if (tenant != place->subject && !are_strangers(tenant, place->subject))
			continue;
		if (tenant->unread && (rule == RULE_FILE || !tenant->credentials.groups.count))
			return tenant->unread;
		if (rule == RULE_NETWORK && tenant != place->subject && tenant->has_hidden_link &&
		    (place->ceiling->leaves[IPV4] || place->ceiling->leaves[IPV6]))
			return "another sandbox has a link whose addresses cannot be seen from the host";
	}
	return NULL;
}

void relations_judge(const struct neighbourhood *place, const relation_list *relations,
		     struct axis_outcome *outcome)
{
	autovec name_list open = { 0 };
	size_t strangers = 0;

	for (enum neighbours_rule id = 0; id < NEIGHBOURS_RULE_COUNT; id++) {
		const struct rule *rule = &neighbours_rules[id];
		const char *unread = first_unread(place, id);
		autovec relation_index chosen = { 0 };
		bool all_fit;

		choose(relations, id, &chosen);
		all_fit = chosen.count <= TENANTS_NAMED + 1;
		for (size_t i = 0; i < (all_fit ? chosen.count : TENANTS_NAMED); i++)
			add_finding(outcome, chosen.items[i], chosen.items[i]->other->name,
				    chosen.items[i]->other->name);
		if (!all_fit)
			add_rest(outcome, &chosen);
		if (chosen.count && chosen.items[0]->severity < SEVERITY_LOW)
			*vec_push(&open) = strchr(rule->id, '.') + 1;
		if (unread)
			evidence_unknown(&outcome->evidence, rule, rule->worst, NULL, "%s", unread);
		else
			evidence_close(&outcome->evidence, rule, NULL, FINDING_OBSERVED,
				       "no other sandbox that runs now shares it");
	}
	vec_each(tenant, &place->tenancy->tenants)
		strangers += are_strangers(tenant, place->subject);
	outcome->headline =
		open.count  ? xstrdup(name_some(&open, NEIGHBOURS_RULE_COUNT).text)
		: strangers ? xasprintf("apart from %s",
					counted(strangers, "other sandbox", "other sandboxes").text)
			    : xstrdup("no other sandbox runs here now");
}
