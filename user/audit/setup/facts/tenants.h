/* The sandboxes that run on this host, and what each of them holds that another could share. */
#pragma once

#include "audit/setup/facts/process.h"
#include "firewall/address.h"

/* A directory, file or disk that a tenant has mounted or open. */
struct holding {
	dev_t device;
	char *inner; /* its path in that file system, or "" for a file that is known by its inode */
	uint64_t inode; /* of an open file, which may be a hard link; else 0 */
	char *name;	/* for people: its path on the host, or else in the tenant */
	char *opening;	/* a path by which we can look at it */
	bool writes;
	size_t tenant;
};

/* A tenant's place on a network. */
struct attachment_point {
	struct prefix address; /* with the length of its subnet */
	bool is_subnet;	       /* the address itself is known only inside its own kernel */
	int segment;	       /* the host's bridge or device that it hangs on, or 0 */
	bool host_routes;      /* the host sends what is for that address there */
};

struct tenant {
	char *name;
	pid_t root, pid; /* its first process; and its workload, Sentry or VMM */
	size_t family;	 /* the same for a pod's containers, and for a sandbox and those in it */
	enum sandbox_class class;
	uint64_t namespaces[NAMESPACE_COUNT]; /* 0 for those that are not the guest's own */
	struct credentials credentials;	      /* by which it acts on the host */
	char *unread;			      /* why not all is known of it, or NULL */

	/* These are read only for the neighbours axis. */
	VEC(struct attachment_point) points;
	bool has_hidden_link; /* it is on a network of which nothing is known */
	bool filters_input;
	bool mounts_host_root; /* elsewhere than as its own root, as an agent of the host does */
};

typedef VEC(const struct holding *) holding_index;

struct tenancy {
	VEC(struct tenant) tenants;
	uint64_t host_namespaces[NAMESPACE_COUNT];
	size_t unreadable;	      /* processes, any of which could be another tenant */
	VEC(struct holding) holdings; /* by tenant */
	holding_index by_place, writers;
};

/* Makes the indexes, once all holdings are in. */
void tenancy_index(struct tenancy *tenancy);
/* Appends those of the index that are the same thing as this holding, lie in it, or hold it. */
void holdings_overlapping(const holding_index *index, const struct holding *holding,
			  holding_index *found);
void tenancy_free(struct tenancy *tenancy);

static inline bool are_strangers(const struct tenant *one, const struct tenant *other)
{
	return one->family != other->family;
}

static inline bool share_namespace(const struct tenant *one, const struct tenant *other,
				   enum namespace_kind kind)
{
	return one->namespaces[kind] && one->namespaces[kind] == other->namespaces[kind];
}
