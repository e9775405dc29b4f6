#include "model/syscall_names.h"

#include <inttypes.h>
#include <pthread.h>

/* Above this lie only arm's few private calls. */
#define INDEXED_NUMBERS 1024

const struct syscall_entry syscall_table[] = {
#include "data/syscalls.inc"
};
const size_t syscall_table_size = ARRAY_SIZE(syscall_table);

static const char *const abi_names[ABI_COUNT] = { "x86_64", "i386", "x32", "aarch64", "arm" };
static const char *names_by_number[ABI_COUNT][INDEXED_NUMBERS];

const char *abi_name(enum abi abi)
{
	return abi_names[abi];
}

bool abi_from_name(const char *name, enum abi *abi)
{
	for (*abi = 0; *abi < ABI_COUNT; ++*abi)
		if (streq(abi_names[*abi], name))
			return true;
	return false;
}

static void build_index(void)
{
	array_each(entry, syscall_table)
		for (int abi = 0; abi < ABI_COUNT; abi++)
			if (entry->nr[abi] >= 0 && entry->nr[abi] < INDEXED_NUMBERS)
				names_by_number[abi][entry->nr[abi]] = entry->name;
}

const char *syscall_name(enum abi abi, int64_t nr)
{
	static pthread_once_t indexed = PTHREAD_ONCE_INIT;

	pthread_once(&indexed, build_index);
	if (nr < INDEXED_NUMBERS)
		return nr < 0 ? NULL : names_by_number[abi][nr];
	array_each(entry, syscall_table)
		if (entry->nr[abi] == nr)
			return entry->name;
	return NULL;
}

struct short_text syscall_label(enum abi abi, int64_t nr)
{
	const char *name = nr == SYSCALL_OTHER ? "syscall_other" : syscall_name(abi, nr);
	struct short_text label;

	if (name)
		snprintf(label.text, sizeof(label.text), "%s", name);
	else
		snprintf(label.text, sizeof(label.text), "syscall_%" PRId64, nr);
	return label;
}

static int compare_name_to_entry(const void *name, const void *entry)
{
	return strcmp(name, ((const struct syscall_entry *)entry)->name);
}

const struct syscall_entry *syscall_find(const char *name)
{
	return bsearch(name, syscall_table, syscall_table_size, sizeof(*syscall_table),
		       compare_name_to_entry);
}

int syscall_number(enum abi abi, const char *name)
{
	const struct syscall_entry *entry = syscall_find(name);

	return entry ? entry->nr[abi] : -1;
}
