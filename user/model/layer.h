/*
 * The hardening layers that a host can put around an engine. A layer is a name in this list and one
 * file in user/sandbox/layers/, which fills in a struct layer_type.
 */
#pragma once

#include <linux/filter.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/registry.h"

enum layer {
	LAYER_SECCOMP,
	LAYER_APPARMOR,
	LAYER_SELINUX,
	LAYER_USER_NS,
	LAYER_CAP_DROP,
	LAYER_NO_NEW_PRIVS,
	LAYER_PIDS_MAX, /* the last of the paper's seven */
	LAYER_LANDLOCK,
	LAYER_COUNT,
};

#define LAYER_BIT(layer) (1U << (layer))

enum layer_result {
	LAYER_INCONCLUSIVE,
	LAYER_PASS,	      /* on at the defaults */
	LAYER_STACK_TRIVIAL,  /* one setting of the engine */
	LAYER_STACK_POLICY,   /* a setting, and a policy that someone must write */
	LAYER_STACK_REDEPLOY, /* the engine must be launched differently */
	LAYER_NOT_EXPOSED,    /* the product has no way, or accepts the layer and drops it */
	LAYER_ENGINE_BLOCKS,  /* it takes effect and breaks the workload */
	LAYER_SKIPPED,
};

/*
 * The host ids that an engine's own user namespace is to map its first HARDENING_ID_COUNT ids to.
 */
#define HARDENING_FIRST_ID 100000
#define HARDENING_ID_COUNT 65536
#define HARDENING_PIDS_MAX 1024
#define HARDENING_SELINUX_LABEL "system_u:system_r:container_t:s0"
/* What a remedy calls the AppArmor profile, whose name in an experiment is random. */
#define REMEDY_PROFILE_NAME "sandbox-engine"

/* The layers to add to a sandbox as it starts. Zero-initialised it adds none. */
struct hardening {
	unsigned int layers;		   /* a mask of LAYER_BIT() */
	const char *seccomp_profile;	   /* the JSON text of an OCI `linux.seccomp` */
	struct sock_fprog seccomp_program; /* the same, compiled */
	const char *apparmor_profile;	   /* the name of one that is loaded */
	const char *selinux_label;
	char *cgroup_procs; /* of the cgroup that a wrapped process joins */
};

enum layer_state {
	STATE_UNKNOWN,
	STATE_OFF,
	STATE_ON,
};

/* A launch that changes user does so before the layers from this wrap_position on. */
#define WRAP_POSITION_USER 40

struct host_posture;
struct thread_files;

/* Add one with REGISTRY_ADD(layers, row). A `directory` is a run directory. */
struct layer_type {
	enum layer id;
	const char *name;
	bool needs_policy; /* someone must write one before it can be turned on */

	/* Optional. Why this host cannot give the layer, or NULL. */
	const char *(*host_lacks)(struct host_posture *host);
	/* Optional. Appends what read() needs that is best read for all the processes at once. */
	int (*survey)(const pid_t *pids, size_t count, struct buffer *found);
	/* Whether it is on for one thread. `value` says what the thread has. */
	enum layer_state (*read)(const struct thread_files *thread, struct buffer *value);

	/* Optional. Readies a policy to try, which lasts until sweep() is given the directory. */
	int (*load_policy)(const char *directory, struct hardening *hardening);
	int (*sweep)(const char *directory);
	/* Optional. That policy as a file for the user, to be freed. */
	char *(*policy_text)(const char *name);

	/* Optional. Makes what wrap() needs, before the fork. */
	int (*prepare_wrap)(const char *directory, struct hardening *hardening);
	/* Optional. Puts it on the calling process, between fork and exec, as a systemd unit would.
	 */
	int (*wrap)(const struct hardening *hardening);
	int wrap_position;  /* each wrap() gives up something that an earlier one needs */
	const char *remedy; /* the line of a systemd unit that does what wrap() does */
};

REGISTRY_DECLARE(layers, struct layer_type);

static inline bool hardening_has(const struct hardening *hardening, enum layer layer)
{
	return hardening->layers & LAYER_BIT(layer);
}

/* Such a layer earns credit where it is on, and costs no verdict where it is off or unknown. */
static inline bool layer_is_extra(enum layer layer)
{
	return layer > LAYER_PIDS_MAX;
}

static inline bool layer_is_addable(enum layer_result result)
{
	return result == LAYER_STACK_TRIVIAL || result == LAYER_STACK_POLICY ||
	       result == LAYER_STACK_REDEPLOY;
}

const struct layer_type *layer_type(enum layer layer);
const char *layer_name(enum layer layer);
const char *layer_result_name(enum layer_result result);
