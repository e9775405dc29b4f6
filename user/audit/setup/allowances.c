#include "audit/setup/allowances.h"

#include <linux/landlock.h>

#include "base/json_lookup.h"
#include "kernel/landlock.h"

#define READS (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define WRITES (LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG)

static int compare_hosts(const void *left, const void *right)
{
	return strcmp(((const struct allowance *)left)->host,
		      ((const struct allowance *)right)->host);
}

void allowances_read(pid_t pid, const struct mount_table *host, const struct territory *territory,
		     struct allowances *allowances)
{
	scoped(landlock_rules_free) struct landlock_rules rules = { 0 };

	allowances->are_known =
		landlock_read_rules(pid, &rules) == 0 && rules.are_all && rules.list.count;
	vec_each(rule, &rules.list) {
		char *path =
			find_on_host(&(struct mount){ .device = rule->device, .root = rule->path },
				     host, territory);

		if (path)
			*vec_push(&allowances->list) =
				(struct allowance){ path, rule->rights & READS,
						    rule->rights & WRITES };
	}
	vec_sort(&allowances->list, compare_hosts);
}

const char *allowance_over(const struct allowances *allowances, const struct share *top,
			   const char *host_path, bool to_write)
{
	vec_each(allowance, &allowances->list)
		if ((to_write ? allowance->writes : allowance->reads) &&
		    path_below(host_path, allowance->host))
			return path_below(top->host, allowance->host) ? NULL : allowance->host;
	return NULL;
}

void allowances_free(struct allowances *allowances)
{
	vec_each(allowance, &allowances->list)
		free(allowance->host);
	vec_free(&allowances->list);
}
