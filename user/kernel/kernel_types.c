#include "kernel/kernel_types.h"

#include <unistd.h>

#include "base/phrase.h"

struct subset {
	struct btf *kernel, *copy;
	int *copied; /* by the kernel's id: the copy's, or 0 */
};

static void subset_free(struct subset *subset)
{
	btf__free(subset->kernel);
	btf__free(subset->copy);
	free(subset->copied);
}

static int copy_type(struct subset *subset, uint32_t id);

/* NOLINTBEGIN(misc-no-recursion): only as deep as the kernel's structs are nested by value. */
static int copy_composite(struct subset *subset, const struct btf_type *type)
{
	const char *name = btf__name_by_offset(subset->kernel, type->name_off);
	const struct btf_member *members = btf_members(type);
	int id;

	/* Fields must be added straight after their struct, so their types come first. */
	for (int i = 0; i < btf_vlen(type); i++)
		TRY(copy_type(subset, members[i].type));
	id = (btf_is_union(type) ? btf__add_union : btf__add_struct)(subset->copy, name,
								     type->size);
	for (int i = 0; id >= 0 && i < btf_vlen(type); i++)
		TRY(btf__add_field(
			subset->copy, btf__name_by_offset(subset->kernel, members[i].name_off),
			copy_type(subset, members[i].type), btf_member_bit_offset(type, i),
			btf_member_bitfield_size(type, i)));
	return id;
}

static int copy_array(struct subset *subset, const struct btf_array *array)
{
	int index = copy_type(subset, array->index_type), element = copy_type(subset, array->type);

	return btf__add_array(subset->copy, index, element, array->nelems);
}

/* Relocation looks through typedefs and not through pointers, so neither is followed here. */
static int copy_type(struct subset *subset, uint32_t id)
{
	int plain = btf__resolve_type(subset->kernel, id);
	const struct btf_type *type;

	if (plain < 0 || subset->copied[plain])
		return plain < 0 ? plain : subset->copied[plain];
	type = btf__type_by_id(subset->kernel, plain);
	if (btf_is_composite(type))
		subset->copied[plain] = copy_composite(subset, type);
	else if (btf_is_array(type))
		subset->copied[plain] = copy_array(subset, btf_array(type));
	else if (btf_is_ptr(type))
		subset->copied[plain] = btf__add_ptr(subset->copy, 0);
	else
		subset->copied[plain] = btf__add_type(subset->copy, subset->kernel, type);
	return subset->copied[plain];
}
/* NOLINTEND(misc-no-recursion) */

static const char *struct_name(const struct btf *btf, uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	return btf_is_struct(type) && type->name_off ? btf__name_by_offset(btf, type->name_off)
						     : NULL;
}

int kernel_types_write(const struct btf *ours, int fd)
{
	scoped(subset_free) struct subset subset = { btf__parse_raw(KERNEL_BTF), btf__new_empty() };
	autovec name_list names = { 0 };
	const void *data;
	uint32_t size;

	if (!subset.kernel || !subset.copy)
		return -ESRCH;
	for (uint32_t id = 1; id < btf__type_cnt(ours); id++)
		if (struct_name(ours, id))
			*vec_push(&names) = struct_name(ours, id);
	vec_sort(&names, compare_strings);
	size = btf__type_cnt(subset.kernel);
	subset.copied = xcalloc(size, sizeof(*subset.copied));
	for (uint32_t id = 1; id < size && names.count; id++) {
		const char *name = struct_name(subset.kernel, id);

		if (name && bsearch(&name, names.items, names.count, sizeof(name), compare_strings))
			TRY(copy_type(&subset, id));
	}
	data = btf__raw_data(subset.copy, &size);
	return data && write(fd, data, size) == (ssize_t)size ? 0 : -ENOMEM;
}
