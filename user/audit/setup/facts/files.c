#include "audit/setup/facts/files.h"

#include "base/json_lookup.h"
#include "base/phrase.h"

#define OMISSION_LIMIT 32

const char *search_text(struct search *search, const char *text)
{
	return text ? *vec_push(&search->texts) = xstrdup(text) : NULL;
}

struct omission *search_omit(struct search *search, unsigned int topics, const char *path,
			     const char *format, ...)
{
	autofree char *given = formatted(format);
	bool is_full = search->omissions.count >= OMISSION_LIMIT;
	const char *why = is_full ? "more was left out than can be listed" : given;
	struct omission *omission;

	path = is_full ? NULL : path;
	vec_each(earlier, &search->omissions)
		if (streq(earlier->why, why) && streq(earlier->path ?: "", path ?: "")) {
			earlier->topics |= topics;
			return earlier;
		}
	omission = vec_push(&search->omissions);
	*omission =
		(struct omission){ topics, search_text(search, path), search_text(search, why) };
	return omission;
}

void search_free(struct search *search)
{
	vec_each(file, &search->files) {
		free((*file)->path);
		free((*file)->host);
		free(*file);
	}
	vec_free(&search->files);
	vec_free(&search->exposures);
	vec_free(&search->omissions);
	vec_free(&search->held);
	string_list_free(&search->texts);
}

uint32_t landlock_rights_at(const struct landlock_domain *domain, const char *path)
{
	uint32_t rights = ~domain->handled;

	vec_each(rule, &domain->rules)
		if (path_below(path, rule->path))
			rights |= rule->rights;
	return rights;
}

bool mount_is_remote(const struct mount *mount)
{
	return starts_with(mount->type, "fuse") || starts_with(mount->type, "nfs") ||
	       is_one_of(mount->type, "cifs", "smb3", "9p", "virtiofs", "ceph", "afs", "lustre");
}

bool mount_is_stalled(const struct stalls *stalls, const struct mount *mount)
{
	vec_each(device, &stalls->devices)
		if (*device == mount->device)
			return true;
	return stalls->all_remote && mount_is_remote(mount);
}

bool share_is_stalled(const struct stalls *stalls, const struct share *share)
{
	while (stalls->devices.count && !mount_is_stalled(stalls, share->mount)) {
		autofree char *directory = path_parent(share->path);
		const struct share *parent = share_at(share->view, directory);

		if (!parent || parent >= share)
			return false;
		share = parent;
	}
	return stalls->devices.count;
}

/* A step that the guest has shown it can take leaves the rest to follow from the host's reading. */
static struct reach after_step(struct reach so_far, struct reach step, const char *untried)
{
	if (reach_is_closed(so_far) || step.open)
		return so_far;
	return step.basis ? step : reach_unknown(step.silence ?: untried);
}

bool stays_read_only(const struct file_facts *facts, const char *host)
{
	bool any = false;

	shares_each(share, &facts->views) {
		if (!share_is_hosts(share) || !streq(share->host, host))
			continue;
		if (share->writable || !reach_is_closed(reach_of(share->remount)))
			return false;
		any = true;
	}
	return any;
}

/* A limit on their number is how bwrap and the sysctl turn them off. */
static bool lacks_user_namespaces(const struct file_facts *facts)
{
	const struct trial *trial = facts->user_namespace;

	return trial_refused(trial) || (trial && trial->error == ENOSPC);
}

static struct reach reach_after_steps(const struct file_facts *facts, const struct file *file,
				      unsigned int steps)
{
	const struct share *share = file->share;
	struct reach reach = reach_inferred(true);

	if (steps == STEP_REMOUNT && streq(file->path, share->path) && trial_worked(share->remount))
		return (struct reach){ true, FINDING_INFERRED, share->remount->detour };
	if (share->view->mask)
		reach = after_step(reach, reach_of(share->view->unmask),
				   "it may lift the mount that hides this, which was not tried");
	/* A hidden mount cannot be tried. Whoever could lift its mask has most likely made both. */
	if (steps & STEP_REMOUNT && !share->view->mask)
		reach = after_step(reach, reach_of(share->remount),
				   "it may make the mount writable, which was not tried");
	if (steps & STEP_USER_NAMESPACE && lacks_user_namespaces(facts))
		reach = after_step(
			reach, share->remount ? reach_of(share->remount) : reach_measured(false),
			NULL);
	return reach;
}

static struct reach file_reach(const struct file_facts *facts, const struct file *file,
			       struct permission permission, const struct trial *trial)
{
	if (trial_worked(trial))
		return reach_of(trial);
	if (permission.possible && (permission.steps || file->share->view->mask))
		return reach_after_steps(facts, file, permission.steps);
	if (trial_refused(trial))
		return permission.possible && file->share->view->has_loose_mounts
			       ? reach_inferred(true)
			       : reach_measured(false);
	if (!permission.possible && mount_is_remote(file->share->mount))
		return reach_unknown("its file system has rules of its own, and it was not tried");
	return reach_observed(permission.possible);
}

struct reach file_readable(const struct file_facts *facts, const struct file *file)
{
	/* A directory of an overlay opens if that of any layer does, and so does a tmpfs on a
	 * share. */
	bool is_merged = (file->share->view->overlay || file->share->view->has_loose_mounts) &&
			 S_ISDIR(file->is.stat.st_mode);

	return file_reach(facts, file, file->is.read,
			  is_merged && trial_worked(file->read) ? NULL : file->read);
}

struct reach file_writable(const struct file_facts *facts, const struct file *file)
{
	bool is_data = S_ISREG(file->is.stat.st_mode) || S_ISDIR(file->is.stat.st_mode);

	if (is_data && file->share->throwaway)
		return reach_measured(false);
	if (is_data && !file->share->writable && !file->is.write.possible)
		return reach_observed(false);
	/* No canary shows where such a write would go. */
	if (facts->is_gvisors && S_ISREG(file->is.stat.st_mode) && trial_worked(file->write))
		return reach_inferred(true);
	return file_reach(facts, file, file->is.write, file->write);
}

bool exposure_meets_policy(const struct exposure *exposure)
{
	const struct file *file = exposure->file;
	bool reads = exposure->kind == EXPOSURE_READ;
	struct permission permission = reads ? file->is.read : file->is.write;

	return exposure->kind <= EXPOSURE_WRITE && exposure->way == WAY_DIRECT &&
	       permission.possible && !permission.steps && !file->share->throwaway &&
	       !file->share->view->has_loose_mounts &&
	       trial_refused(reads ? file->read : file->write);
}

/* Only a canary was moved or made in the item's place, and never the item. */
static struct reach reach_by_canary(const struct file_facts *facts, const struct file *directory,
				    unsigned int fate, bool is_the_deed)
{
	struct reach reach = file_writable(facts, directory);

	if (reach.open && trial_worked(directory->write) && !(directory->write->value & fate))
		return reach_measured(false);
	return reach.basis == FINDING_MEASURED && reach.open && !is_the_deed ? reach_inferred(true)
									     : reach;
}

static struct reach startup_reach(const struct file_facts *facts, const struct exposure *exposure)
{
	const struct file *file = exposure->file;
	/* A Sentry may have a mount of its own where the host has no file. */
	bool is_the_deed =
		facts->is_gvisors ? exposure->way == WAY_DIRECT : exposure->way != WAY_REPLACE;

	if (exposure->way == WAY_RENAME)
		return reach_by_canary(facts, file, CANARY_RENAMED, false);
	if (S_ISDIR(file->is.stat.st_mode))
		return reach_by_canary(facts, file, CANARY_IS_FILE, is_the_deed);
	return file_writable(facts, file);
}

/* Someone else's socket is never connected to. */
static struct reach socket_reach(const struct file_facts *facts, const struct exposure *exposure)
{
	const struct file *file = exposure->file;
	bool is_datagram = exposure->marks & MARK_DATAGRAM;
	const struct trial *any = is_datagram ? facts->unix_datagram : facts->unix_stream;
	/* The overlay of gVisor says that no socket may be written, and lets it be connected to. */
	struct reach permitted = facts->may_be_overlaid
					 ? file_reach(facts, file, file->is.write, NULL)
					 : file_writable(facts, file);

	if (trial_refused(any))
		return reach_measured(false);
	if (!facts->passes_sockets && !file->beside.open)
		return file->beside.basis ? file->beside : reach_observed(false);
	if (!permitted.open)
		return permitted;
	/* A Sentry may not see a listener that came late, or that lies under a mount of its own. */
	if (file->beside.basis && !is_datagram &&
	    (file->beside.open ? permitted.basis > FINDING_INFERRED : !facts->is_gvisors))
		return file->beside;
	return (struct reach){ true, permitted.basis == FINDING_INFERRED ? FINDING_INFERRED
									 : FINDING_OBSERVED };
}

static struct reach write_reach(const struct file_facts *facts, const struct exposure *exposure)
{
	const struct file *file = exposure->file;

	if (exposure->way < WAY_CHMOD)
		return file_writable(facts, file);
	if (exposure->way == WAY_TRUNCATE && !file->share->throwaway)
		return after_step(
			reach_inferred(true), reach_of(facts->truncate_any),
			"some releases of gVisor let it empty any file there, which was not tried");
	if (file->share->throwaway ||
	    (exposure->way == WAY_CHMOD && file->share->writable && trial_refused(file->chmod)))
		return reach_measured(false);
	return reach_after_steps(facts, file,
				 STEP_CHMOD | (file->share->writable ? 0 : STEP_REMOUNT));
}

struct reach exposure_reach(const struct file_facts *facts, const struct exposure *exposure)
{
	const struct file *file = exposure->file;

	switch (exposure->kind) {
	case EXPOSURE_WRITE:
		return write_reach(facts, exposure);
	case EXPOSURE_STARTUP:
		return startup_reach(facts, exposure);
	case EXPOSURE_SOCKET:
		return socket_reach(facts, exposure);
	case EXPOSURE_KERNEL_FILE:
	case EXPOSURE_NODE_DIRECTORY:
		return file_writable(facts, file);
	default:
		if (exposure->way != WAY_RENAME)
			return file_readable(facts, file);
		if (trial_worked(file->write))
			return reach_by_canary(facts, file, CANARY_REOPENED, false);
		return file->write ? reach_of(file->write) : reach_observed(false);
	}
}

void file_facts_free(struct file_facts *facts)
{
	search_free(&facts->search);
	search_free(&facts->root_search);
	file_views_free(&facts->views);
	mount_table_free(&facts->host);
	vec_each(rule, &facts->landlock.rules)
		free(rule->path);
	vec_free(&facts->landlock.rules);
	vec_free(&facts->stalls.devices);
	vec_each(disk, &facts->disks)
		free(disk->path);
	vec_free(&facts->disks);
}
