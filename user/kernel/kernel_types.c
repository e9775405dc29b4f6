#include "kernel/kernel_types.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

/* What follows a type's header: so many bytes, and so many for each of its members. */
static const struct {
	uint8_t fixed, each;
} trailers[] = {
	[BTF_KIND_INT] = { sizeof(uint32_t) },
	[BTF_KIND_ARRAY] = { sizeof(struct btf_array) },
	[BTF_KIND_STRUCT] = { 0, sizeof(struct btf_member) },
	[BTF_KIND_UNION] = { 0, sizeof(struct btf_member) },
	[BTF_KIND_ENUM] = { 0, sizeof(struct btf_enum) },
	[BTF_KIND_FUNC_PROTO] = { 0, sizeof(struct btf_param) },
	[BTF_KIND_VAR] = { sizeof(struct btf_var) },
	[BTF_KIND_DATASEC] = { 0, sizeof(struct btf_var_secinfo) },
	[BTF_KIND_DECL_TAG] = { sizeof(struct btf_decl_tag) },
	[BTF_KIND_ENUM64] = { 0, sizeof(struct btf_enum64) },
};

/* The kernel has checked these types, so only a kind that is newer than us can stop the walk. */
static int index_types(const char *data, struct kernel_types *types)
{
	static const struct btf_type void_type;
	const struct btf_header *header = (const void *)data;
	const char *next = data + header->hdr_len + header->type_off;
	const char *end = next + header->type_len;

	types->names = data + header->hdr_len + header->str_off;
	types->by_id.capacity = 1 + header->type_len / sizeof(struct btf_type);
	types->by_id.items = xrealloc(NULL, types->by_id.capacity, sizeof(void *));
	types->by_id.items[types->by_id.count++] = &void_type;
	while (next < end) {
		const struct btf_type *type = (const void *)next;

		if (btf_kind(type) >= ARRAY_SIZE(trailers))
			return -EOPNOTSUPP;
		types->by_id.items[types->by_id.count++] = type;
		next += sizeof(*type) + trailers[btf_kind(type)].fixed +
			(size_t)trailers[btf_kind(type)].each * btf_vlen(type);
	}
	return 0;
}

int kernel_types_read(const char *path, struct kernel_types *types)
{
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	void *mapping;

	if (fd < 0 || fstat(fd, &status) < 0 || status.st_size < (off_t)sizeof(struct btf_header))
		return -ESRCH;
	mapping = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (mapping != MAP_FAILED) {
		types->mapping = mapping;
		types->mapped_size = status.st_size;
		return index_types(mapping, types);
	}
	TRY(fd_read_all(fd, DOCUMENT_SIZE_LIMIT, &types->copy));
	return index_types(types->copy.data, types);
}

void kernel_types_free(struct kernel_types *types)
{
	if (types->mapping)
		munmap(types->mapping, types->mapped_size);
	buffer_free(&types->copy);
	vec_free(&types->by_id);
}

uint32_t kernel_types_find(const struct kernel_types *types, int kind, const char *name)
{
	vec_each(type, &types->by_id)
		if (btf_kind(*type) == kind && streq(types->names + (*type)->name_off, name))
			return type - types->by_id.items;
	return 0;
}

struct subset {
	const struct kernel_types *kernel;
	struct btf *copy;
	int *copied; /* by the kernel's id: the copy's, or 0 */
};

static void subset_free(struct subset *subset)
{
	btf__free(subset->copy);
	free(subset->copied);
}

static int copy_type(struct subset *subset, uint32_t id);

/* NOLINTBEGIN(misc-no-recursion): only as deep as the kernel's structs are nested by value. */
static int copy_composite(struct subset *subset, const struct btf_type *type)
{
	const struct btf_member *members = btf_members(type);
	const char *names = subset->kernel->names;
	int id;

	/* Fields must be added straight after their struct, so their types come first. */
	for (int i = 0; i < btf_vlen(type); i++)
		TRY(copy_type(subset, members[i].type));
	id = (btf_is_union(type) ? btf__add_union : btf__add_struct)(
		subset->copy, names + type->name_off, type->size);
	for (int i = 0; id >= 0 && i < btf_vlen(type); i++)
		TRY(btf__add_field(subset->copy, names + members[i].name_off,
				   copy_type(subset, members[i].type),
				   btf_member_bit_offset(type, i),
				   btf_member_bitfield_size(type, i)));
	return id;
}

static int copy_array(struct subset *subset, const struct btf_array *array)
{
	int index = copy_type(subset, array->index_type), element = copy_type(subset, array->type);

	return btf__add_array(subset->copy, index, element, array->nelems);
}

/* Relocation looks through typedefs and not through pointers, and we relocate no enum's values. */
static int copy_afresh(struct subset *subset, const struct btf_type *type)
{
	const char *name = subset->kernel->names + type->name_off;

	if (btf_is_mod(type) || btf_is_typedef(type))
		return copy_type(subset, type->type);
	if (btf_is_composite(type))
		return copy_composite(subset, type);
	if (btf_is_array(type))
		return copy_array(subset, btf_array(type));
	if (btf_is_ptr(type))
		return btf__add_ptr(subset->copy, 0);
	if (btf_is_any_enum(type))
		return btf__add_enum(subset->copy, name, type->size);
	return btf__add_int(subset->copy, name, type->size,
			    btf_is_int(type) ? btf_int_encoding(type) : 0);
}

static int copy_type(struct subset *subset, uint32_t id)
{
	if (!subset->copied[id])
		subset->copied[id] = copy_afresh(subset, subset->kernel->by_id.items[id]);
	return subset->copied[id];
}
/* NOLINTEND(misc-no-recursion) */

int kernel_types_write(const struct kernel_types *types, const struct btf *ours, int fd)
{
	scoped(subset_free) struct subset subset = { types, checked_allocation(btf__new_empty()),
						     xcalloc(types->by_id.count, sizeof(int)) };
	scoped(string_list_free) string_list names = { 0 };
	const void *data;
	uint32_t size;

	for (uint32_t id = 1; id < btf__type_cnt(ours); id++) {
		const struct btf_type *type = btf__type_by_id(ours, id);
		const char *name = btf__name_by_offset(ours, type->name_off);
		const char *flavor = strstr(name, "___");

		if (btf_is_composite(type) && *name)
			*vec_push(&names) = flavor ? xstrndup(name, flavor - name) : xstrdup(name);
	}
	vec_sort(&names, compare_strings);
	vec_each(type, &types->by_id) {
		const char *name = types->names + (*type)->name_off;

		if (btf_is_composite(*type) && names.count &&
		    bsearch(&name, names.items, names.count, sizeof(name), compare_strings))
			TRY(copy_type(&subset, type - types->by_id.items));
	}
	data = btf__raw_data(subset.copy, &size);
	return data && write(fd, data, size) == (ssize_t)size ? 0 : -ENOMEM;
}
