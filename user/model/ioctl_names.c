#include "model/ioctl_names.h"

#include <ctype.h>
#include <linux/ioctl.h>

enum family {
	X86 = 1,
	ARM = 2,
	BOTH = X86 | ARM,
};

/* Sorted by request, which may have several names. */
static const struct ioctl_entry {
	uint32_t request;
	enum family family;
	const char *name;
} ioctl_table[] = {
#include "data/ioctls.inc"
};

static bool applies(const struct ioctl_entry *entry, enum abi abi)
{
	return entry->family & (abi == ABI_AARCH64 || abi == ABI_ARM ? ARM : X86);
}

/* The first entry for the request from `from` on, or NULL. */
static const struct ioctl_entry *find(enum abi abi, uint32_t request,
				      const struct ioctl_entry *from)
{
	const struct ioctl_entry *end = ioctl_table + ARRAY_SIZE(ioctl_table), *high = end;

	while (from < high) {
		const struct ioctl_entry *middle = from + (high - from) / 2;

		if (middle->request < request)
			from = middle + 1;
		else
			high = middle;
	}
	for (; from < end && from->request == request; from++)
		if (applies(from, abi))
			return from;
	return NULL;
}

const char *ioctl_name(enum abi abi, uint32_t request)
{
	const struct ioctl_entry *entry = find(abi, request, ioctl_table);

	return entry ? entry->name : NULL;
}

struct short_text ioctl_label(enum abi abi, uint32_t request)
{
	static const char *const macros[] = {
		[_IOC_NONE] = "_IO",
		[_IOC_WRITE] = "_IOW",
		[_IOC_READ] = "_IOR",
		[_IOC_READ | _IOC_WRITE] = "_IOWR",
	};
	unsigned int type = _IOC_TYPE(request), nr = _IOC_NR(request), size = _IOC_SIZE(request);
	const struct ioctl_entry *known = find(abi, request, ioctl_table);
	const struct ioctl_entry *twin = known ? find(abi, request, known + 1) : NULL;
	struct short_text label;
	char type_text[8];

	snprintf(type_text, sizeof(type_text), isalnum(type) ? "'%c'" : "0x%02x", type);
	if (known)
		snprintf(label.text, sizeof(label.text), "%s%s%s", known->name, twin ? " or " : "",
			 twin ? twin->name : "");
	else if (_IOC_DIR(request) != _IOC_NONE)
		snprintf(label.text, sizeof(label.text), "%s(%s, 0x%02x, %u)",
			 macros[_IOC_DIR(request)], type_text, nr, size);
	else if (size)
		snprintf(label.text, sizeof(label.text), "_IOC(_IOC_NONE, %s, 0x%02x, %u)",
			 type_text, nr, size);
	else
		snprintf(label.text, sizeof(label.text), "_IO(%s, 0x%02x)", type_text, nr);
	return label;
}

bool ioctl_from_name(enum abi abi, const char *name, uint32_t *request)
{
	array_each(entry, ioctl_table)
		if (applies(entry, abi) && streq(entry->name, name)) {
			*request = entry->request;
			return true;
		}
	return false;
}
