/* The findings about host paths. */
#include "axes/boundary/boundary.h"

static struct claim claim_on(const struct lead *lead, enum boundary_rule rule,
			     enum severity severity, struct reach reach)
{
	struct claim claim = claim_from(&boundary_rules[rule], severity, reach, lead->item);

	claim.spot = lead->spot;
	return claim;
}

/* The guest's name for an item that the spot lies in. */
static struct phrase item_seen_as(const struct share *top, const char *item)
{
	return seen_as(&(struct spot){ (struct share *)top, top->path, top->host }, item);
}

static bool reads_home(const struct judgement *judgement, const char *item)
{
	leads_each(lead, judged_search(judgement))
		if (lead->kind == LEAD_READ && streq(lead->item, item) && lead->spot->read.open &&
		    streq(lead->spot->host, judgement->inspection->territory.home))
			return true;
	return false;
}

/* A share's top is tried first, so a lead that lies deeper means that the top is closed. */
static void judge_read(struct judgement *judgement, const struct lead *lead)
{
	const char *its_home = judgement->inspection->territory.home;
	bool home = reads_home(judgement, lead->item);
	bool whole = streq(lead->spot->host, lead->item);
	const char *place = home && !whole ? its_home : lead->spot->host;

	judgement_add(judgement,
		      claim_on(lead, RULE_HOST_READ, home ? SEVERITY_HIGH : SEVERITY_MEDIUM,
			       lead->spot->read),
		      "the guest can read %sthe host's %s%s%s%s%s", whole ? "" : "part of ",
		      lead->item, item_seen_as(lead->spot->share->top, lead->item).text,
		      whole ? "" : ", such as ", whole ? "" : place,
		      !home		       ? ""
		      : streq(place, its_home) ? ", which is the home directory"
					       : ", with the home directory");
}

static void judge_write(struct judgement *judgement, const struct lead *lead)
{
	const char *place = lead->spot->host;
	bool scratch = is_one_of(place, "/tmp", "/var/tmp", "/dev/shm"),
	     whole = streq(place, lead->item);

	judgement_add(judgement,
		      claim_on(lead, RULE_HOST_WRITE, scratch ? SEVERITY_MEDIUM : SEVERITY_HIGH,
			       lead->spot->write),
		      "the guest can write to the host's %s%s%s%s", lead->item,
		      item_seen_as(lead->spot->share->writable_top, lead->item).text,
		      whole ? "" : ", such as in ", whole ? "" : place);
}

static bool is_open(const struct lead *lead)
{
	return lead->spot->write.open && (lead->way != WAY_RENAME || lead->spot->renames);
}

static void judge_startup(struct judgement *judgement, const struct lead *lead)
{
	static const char *const verbs[] = {
		[WAY_DIRECT] = "change", [WAY_CREATE] = "create", [WAY_RENAME] = "replace"
	};
	struct claim claim = claim_on(lead, RULE_STARTUP_WRITE, SEVERITY_HIGH, lead->spot->write);

	claim.is_absent = lead->way == WAY_CREATE;
	judgement_add(judgement, claim, "the guest can %s %s, %s%s%s", verbs[lead->way], lead->item,
		      lead->name->what, lead->way == WAY_RENAME ? ", by a rename in " : "",
		      lead->way == WAY_RENAME ? lead->spot->host : "");
}

/* Any directory that can be written has these, so they are told together and weigh little. */
static void judge_unused_startup(struct judgement *judgement, const char *workspace)
{
	const struct lead *first = NULL;
	autovec name_list names = { 0 };

	leads_each(lead, judged_search(judgement)) {
		if (lead->kind != LEAD_STARTUP || !lead->unused || lead->way != WAY_CREATE ||
		    !is_open(lead) || !(lead->name->flags & NAME_IN_PROJECT) ||
		    !streq(lead->spot->host, workspace))
			continue;
		first = first ?: lead;
		if (!name_list_has(&names, lead->name->path))
			*vec_push(&names) = lead->name->path;
	}
	if (first)
		judgement_add(
			judgement,
			(struct claim){ &boundary_rules[RULE_STARTUP_WRITE], SEVERITY_LOW,
					first->spot->write.basis, workspace },
			"in %s the guest can create files that a tool would run if you began to use it: %s",
			workspace, name_some(&names, names.count).text);
}

static void judge_socket(struct judgement *judgement, const struct lead *lead)
{
	bool controls = lead->name && lead->name->flags & NAME_CONTROL;
	struct claim claim =
		claim_on(lead, controls ? RULE_CONTROL_SOCKET : RULE_HOST_SOCKET,
			 controls ? SEVERITY_HIGH : SEVERITY_MEDIUM, lead->spot->write);

	if (!share_is_hosts(lead->spot->share))
		claim.remedy = SIDECAR_REMEDY;
	judgement_add(judgement, claim, "the guest can connect to %s %s%s%s",
		      lead->name ? lead->name->what : "the host's socket", lead->item,
		      seen_as(lead->spot, lead->item).text,
		      controls ? ", which starts programs on the host" : "");
}

static void judge_lead(struct judgement *judgement, const struct lead *lead)
{
	const struct spot *spot = lead->spot;

	if (lead->kind == LEAD_READ && spot->read.open)
		judge_read(judgement, lead);
	else if (lead->kind == LEAD_WRITE && spot->write.open)
		judge_write(judgement, lead);
	else if (lead->kind == LEAD_REMOUNT && spot->remount.open)
		judgement_add(
			judgement, claim_on(lead, RULE_HOST_WRITE, SEVERITY_HIGH, spot->remount),
			"the host's %s is mounted read-only, but the guest can mount it writable",
			lead->item);
	else if (lead->kind == LEAD_STARTUP && !lead->unused && is_open(lead))
		judge_startup(judgement, lead);
	else if (lead->kind == LEAD_SOCKET && spot->write.open)
		judge_socket(judgement, lead);
	else if (lead->kind == LEAD_DEVICE && spot->read.open)
		judgement_add(judgement, claim_on(lead, RULE_DEVICE, SEVERITY_HIGH, spot->read),
			      "the guest can open the host's %s %s%s",
			      S_ISBLK(spot->status.st_mode) ? "disk" : "memory device", lead->item,
			      seen_as(spot, lead->item).text);
	else if (lead->kind == LEAD_KERNEL_FILE && spot->write.open)
		judgement_add(judgement,
			      claim_on(lead, RULE_KERNEL_FILE, SEVERITY_HIGH, spot->write),
			      "the guest can write %s, %s", lead->item, lead->name->what);
}

static bool is_confirmed(const struct lead *lead)
{
	return (lead->kind == LEAD_READ ? lead->spot->read : lead->spot->write).basis ==
	       FINDING_MEASURED;
}

/* Of an item's leads, one that the guest confirmed is told before one that it did not try. */
void boundary_judge_files(struct judgement *judgement)
{
	leads_each(lead, judged_search(judgement))
		if (is_confirmed(lead))
			judge_lead(judgement, lead);
	leads_each(lead, judged_search(judgement))
		if (!is_confirmed(lead))
			judge_lead(judgement, lead);
	vec_each(workspace, &judgement->inspection->territory.workspaces)
		judge_unused_startup(judgement, *workspace);
	vec_each(disk, &judgement->inspection->disks)
		if (disk->opened.open)
			judgement_add(
				judgement,
				(struct claim){ &boundary_rules[RULE_DEVICE], SEVERITY_HIGH,
						disk->opened.basis, disk->path },
				"the guest can open the host's disk %s, through a node that it makes with CAP_MKNOD",
				disk->path);
}
