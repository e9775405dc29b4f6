/* Names the files on which a Landlock domain has rules. A domain never changes, so no lock is
 * needed. */
#pragma once

#include "bpf/landlock.h"
#include "vmlinux/landlock_types.h"

#define DEPTH_LIMIT 64

/* Counts on past the limit. */
__u32 rule_count;
__u64 rules[LANDLOCK_RULE_LIMIT];
struct landlock_path paths[LANDLOCK_RULE_LIMIT];

int read_rule(__u32 index);

/* Older verifiers forget a comparison once the register is spilled, but not a mask. */
static __always_inline __u64 masked(__u64 index, __u64 power_of_two)
{
	barrier_var(index);
	return index & (power_of_two - 1);
}

static __always_inline void queue_rule(struct rb_node *node)
{
	if (node && rule_count < LANDLOCK_RULE_LIMIT)
		rules[masked(rule_count, LANDLOCK_RULE_LIMIT)] = (__u64)node;
	rule_count += node != NULL;
}

static __always_inline __u32 rights_of(struct landlock_rule *rule)
{
	__u32 layers = BPF_CORE_READ(rule, num_layers), rights = 0;

	for (__u32 index = 0; index < LANDLOCK_LAYER_LIMIT && index < layers; index++) {
		struct landlock_layer *layer = (void *)rule + bpf_core_field_offset(rule->layers) +
					       index * bpf_core_type_size(struct landlock_layer);

		rights |= BPF_CORE_READ_BITFIELD_PROBED(layer, access);
	}
	return rights;
}

/* A rule holds only the inode, whose name the kernel may have dropped from its cache. */
static __always_inline struct dentry *dentry_of(struct inode *inode)
{
	void *alias = BPF_CORE_READ(inode, i_dentry.first);
	struct dentry___with_union *older = NULL;
	struct dentry *newer = NULL;

	if (!alias)
		return NULL;
	return alias - (bpf_core_field_exists(older->d_u)
				? bpf_core_field_offset(older->d_u.d_alias)
				: bpf_core_field_offset(newer->d_alias));
}

static __always_inline void name_file(struct inode *inode, struct landlock_path *path)
{
	struct dentry *dentry = dentry_of(inode);
	__u64 used = 0;

	for (int depth = 0; dentry && depth < DEPTH_LIMIT && used < LANDLOCK_NAMES_SIZE; depth++) {
		struct dentry *parent = BPF_CORE_READ(dentry, d_parent);
		long size;

		if (parent == dentry) {
			path->device = BPF_CORE_READ(inode, i_sb, s_dev);
			return;
		}
		size = bpf_probe_read_kernel_str(path->names + masked(used, LANDLOCK_NAMES_SIZE),
						 LANDLOCK_NAME_SIZE,
						 BPF_CORE_READ(dentry, d_name.name));
		if (size <= 0)
			return;
		used += size;
		dentry = parent;
	}
}

__noinline int read_rule(__u32 index)
{
	struct landlock_object *object;
	struct landlock_rule *rule;
	struct inode *inode;
	__u64 place = masked(index, LANDLOCK_RULE_LIMIT);

	if (!bpf_core_type_exists(struct landlock_rule))
		return 0;
	rule = (void *)rules[place];
	queue_rule(BPF_CORE_READ(rule, node.rb_left));
	queue_rule(BPF_CORE_READ(rule, node.rb_right));
	object = bpf_core_field_exists(rule->key) ? BPF_CORE_READ(rule, key.object)
						  : BPF_CORE_READ(rule, object);
	inode = BPF_CORE_READ(object, underobj);
	/* A file system that was unmounted has taken its inodes away. */
	if (inode) {
		paths[place].rights = rights_of(rule);
		name_file(inode, &paths[place]);
	}
	return 0;
}

static __always_inline void read_rules(__u64 domain)
{
	struct landlock_ruleset *old = (void *)domain;
	struct landlock_domain *new = (void *)domain;

	if (bpf_core_field_exists(new->rules.root_inode))
		queue_rule(BPF_CORE_READ(new, rules.root_inode.rb_node));
	else if (bpf_core_field_exists(old->root_inode))
		queue_rule(BPF_CORE_READ(old, root_inode.rb_node));
	else if (bpf_core_field_exists(old->root))
		queue_rule(BPF_CORE_READ(old, root.rb_node));
	else
		rule_count = ~0U;
	for (__u32 index = 0; index < LANDLOCK_RULE_LIMIT && index < rule_count; index++)
		read_rule(index);
}
