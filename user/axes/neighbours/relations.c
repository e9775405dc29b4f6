#include <unistd.h>

#include "axes/neighbours/neighbours.h"
#include "host/mounts.h"

static printf_like(4) void relate(relation_list *relations, struct relation relation,
				  const char *before, const char *format, ...)
{
	relation.before = xstrdup(before);
	relation.after = formatted(format);
	*vec_push(relations) = relation;
}

static bool sees_host_processes(const struct neighbourhood *place, const struct tenant *tenant)
{
	return tenant->namespaces[NAMESPACE_PID] &&
	       tenant->namespaces[NAMESPACE_PID] == place->tenancy->host_namespaces[NAMESPACE_PID];
}

static void find_namespaces(const struct neighbourhood *place, const struct tenant *other,
			    relation_list *relations)
{
	struct relation relation = { RULE_NAMESPACE, SEVERITY_LOW, FINDING_OBSERVED, other };
	const struct tenant *subject = place->subject;
	autovec name_list shared = { 0 };

	for (enum namespace_kind kind = 0; kind < NAMESPACE_USER; kind++)
		if (share_namespace(subject, other, kind)) {
			*vec_push(&shared) = namespace_names[kind];
			relation.severity =
				kind == NAMESPACE_UTS ? relation.severity : SEVERITY_HIGH;
		}
	if (sees_host_processes(place, subject) &&
	    !share_namespace(subject, other, NAMESPACE_PID)) {
		relation.severity = SEVERITY_HIGH;
		relate(relations, relation, "the guest sees the processes of ",
		       ", from the host's pid namespace");
	} else if (shared.count) {
		autofree char *before =
			xasprintf("the guest shares its %s namespace%s with ",
				  name_some(&shared, NAMESPACE_COUNT).text, plural(shared.count));

		relate(relations, relation, before, "%s", "");
	}
}

/* Namespaces keep a container from its uid's other processes. Only the uid does so for a VMM. */
static void find_user(const struct neighbourhood *place, const struct tenant *other,
		      relation_list *relations)
{
	const struct tenant *subject = place->subject;
	bool are_vmms = subject->class == SANDBOX_MICROVM && other->class == SANDBOX_MICROVM;

	if (subject->credentials.groups.count && other->credentials.groups.count &&
	    subject->credentials.uid == other->credentials.uid &&
	    subject->class != SANDBOX_USERSPACE_KERNEL && other->class != SANDBOX_USERSPACE_KERNEL)
		relate(relations,
		       (struct relation){ RULE_USER, are_vmms ? SEVERITY_MEDIUM : SEVERITY_LOW,
					  FINDING_OBSERVED, other },
		       are_vmms ? "the guest's VMM runs as the same host user as that of "
				: "the guest runs as the same host user as ",
		       ", uid %u", subject->credentials.uid);
}

static bool holds_more(const struct holding *one, const struct holding *other)
{
	return strlen(one->inner) < strlen(other->inner);
}

static void relate_holdings(const struct neighbourhood *place, const struct holding *ours,
			    const struct holding *theirs, relation_list *relations)
{
	const struct holding *common = holds_more(ours, theirs) ? theirs : ours;
	const struct credentials *credentials = &place->subject->credentials;
	struct relation relation = { RULE_FILE, SEVERITY_HIGH, FINDING_OBSERVED,
				     &place->tenancy->tenants.items[theirs->tenant] };
	autofree char *before = NULL;
	struct stat status;
	bool seen, may;

	seen = place->look_at(common, &status);
	if (seen && (S_ISCHR(status.st_mode) || S_ISSOCK(status.st_mode)))
		return;
	may = ours->inode ||
	      (seen && (credentials_own(credentials, &status) ||
			credentials_permit(credentials, &status, ours->writes ? W_OK : R_OK)));
	/* A reader of much more than the writer's part, as a backup is, may never trust it. */
	if (!ours->writes || !may || (!theirs->writes && holds_more(theirs, ours)))
		relation.severity = SEVERITY_MEDIUM;
	/* An agent of the host has every tenant's files, and is alone to blame for that. */
	if (relation.other->mounts_host_root && sees_host_processes(place, relation.other) &&
	    !place->subject->mounts_host_root)
		relation.severity = SEVERITY_LOW;
	if (!may)
		relation.basis = FINDING_INFERRED;
	before = xasprintf(!ours->writes ? may ? "the guest can read %s, which "
					       : "the guest has a mount of %s, which "
			   : may	 ? "the guest can change %s, which "
					 : "the guest has a writable mount of %s, which ",
			   clipped(common->name, 200).text);
	relate(relations, relation, before, " %s", ours->writes ? "uses" : "writes");
}

static void find_files(const struct neighbourhood *place, relation_list *relations)
{
	const struct tenancy *tenancy = place->tenancy;

	vec_each(ours, &tenancy->holdings) {
		autovec holding_index found = { 0 };

		if (&tenancy->tenants.items[ours->tenant] != place->subject)
			continue;
		holdings_overlapping(ours->writes ? &tenancy->by_place : &tenancy->writers, ours,
				     &found);
		vec_each(theirs, &found)
			if (are_strangers(place->subject,
					  &tenancy->tenants.items[(*theirs)->tenant]))
				relate_holdings(place, ours, *theirs, relations);
	}
}

static struct prefix single(struct prefix prefix)
{
	prefix.length = address_bits(prefix.version);
	return prefix;
}

static bool passes_to(const struct neighbourhood *place, const struct attachment_point *point)
{
	if (!point->is_subnet)
		return passages_reach(&place->ceiling->allowed, single(point->address),
				      TRANSPORT_ANY, -1);
	vec_each(passage, &place->ceiling->allowed)
		if (!passage->name &&
		    (prefix_covers(passage->to, point->address) ||
		     (prefix_covers(point->address, passage->to) &&
		      !passages_reach(&place->ceiling->to_host, passage->to, TRANSPORT_ANY, -1))))
			return true;
	return false;
}

/* An address says nothing by itself: two bridges may have the same subnet. */
static bool leads_to(const struct tenant *subject, const struct attachment_point *point)
{
	bool is_on_link = false;

	vec_each(own, &subject->points) {
		bool covers =
			own->address.length && prefix_covers(own->address, single(point->address));

		if (own->segment == point->segment &&
		    (covers || own->is_subnet || point->is_subnet))
			return true;
		is_on_link |= covers && !own->is_subnet;
	}
	return !is_on_link && (point->host_routes || !point->segment) &&
	       !interval_has(link_local_addresses(), point->address.address);
}

static void find_network(const struct neighbourhood *place, const struct tenant *other,
			 relation_list *relations)
{
	const uint64_t hosts = place->tenancy->host_namespaces[NAMESPACE_NET];
	struct relation relation = { RULE_NETWORK, SEVERITY_MEDIUM, FINDING_INFERRED, other };

	if (share_namespace(place->subject, other, NAMESPACE_NET))
		return;
	if (other->namespaces[NAMESPACE_NET] == hosts && place->ceiling->to_host.count)
		relate(relations, relation,
		       "the guest can reach the host's addresses, and so the servers of ", "%s",
		       "");
	vec_each(point, &other->points) {
		bool is_sure = point->segment && !point->is_subnet && !other->filters_input &&
			       !place->ceiling->causes.count;

		if (!passes_to(place, point) || !leads_to(place->subject, point))
			continue;
		relation.severity = is_sure ? SEVERITY_HIGH : SEVERITY_MEDIUM;
		relation.basis = is_sure ? FINDING_OBSERVED : FINDING_INFERRED;
		if (!point->is_subnet &&
		    !interval_has(link_local_addresses(), point->address.address))
			relate(relations, relation,
			       is_sure ? "the guest can connect to "
				       : "the guest may be able to connect to ",
			       ", at %s", address_text(point->address).text);
		else
			relate(relations, relation,
			       is_sure ? "the guest can connect to "
				       : "the guest may be able to connect to ",
			       ", on a network that they share");
	}
}

void relations_find(const struct neighbourhood *place, relation_list *relations)
{
	find_files(place, relations);
	vec_each(other, &place->tenancy->tenants) {
		if (!are_strangers(place->subject, other))
			continue;
		find_namespaces(place, other, relations);
		find_user(place, other, relations);
		if (place->ceiling->allowed.count)
			find_network(place, other, relations);
	}
}

void relations_free(relation_list *relations)
{
	vec_each(relation, relations) {
		free(relation->before);
		free(relation->after);
	}
	vec_free(relations);
}
