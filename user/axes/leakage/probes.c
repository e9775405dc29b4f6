#include "axes/leakage/probes.h"

#include <ctype.h>
#include <math.h>

/* The probe has made each run of blanks one space. */
static const char *from_word(const char *line, int index)
{
	for (; index > 0 && *line; index--) {
		line += strcspn(line, " ");
		line += *line == ' ';
	}
	return line;
}

/* The two arguments of "%.*s" for one word. */
#define WORD(line, index) (int)strcspn(from_word(line, index), " "), from_word(line, index)

static struct fact *add_owned(fact_list *facts, char *key)
{
	struct fact *fact = vec_push(facts);

	fact->key = key;
	return fact;
}

static void add(fact_list *facts, const char *key)
{
	if (*key)
		add_owned(facts, xstrdup(key));
}

static void add_amount(fact_list *facts, const char *key, const char *digits)
{
	double amount = strtod(digits, NULL);

	if (amount > 0)
		*add_owned(facts, NULL) = (struct fact){ xstrdup(key), { amount }, 1 };
}

/* Whether the word at the start of `text` holds only zeros, as a hidden or unset number does. */
static bool is_zero(const char *text)
{
	return strspn(text, "0:") == strcspn(text, " ");
}

static void whole_line(const char *line, fact_list *facts)
{
	add(facts, line);
}

static void uncommented(const char *line, fact_list *facts)
{
	if (*line != '#')
		add(facts, line);
}

/* Of a line that begins with the name of a device, which a sandbox may have changed. */
static void device_value(const char *line, fact_list *facts)
{
	add(facts, from_word(line, 1));
}

static void cpu_model(const char *line, fact_list *facts)
{
	if (starts_with(line, "model name :"))
		add(facts, from_word(line, 3));
	else if (starts_with(line, "CPU part :")) /* arm64 has no name */
		add(facts, line);
}

static void microcode(const char *line, fact_list *facts)
{
	if (starts_with(line, "microcode :"))
		add(facts, from_word(line, 2));
}

static void memory_total(const char *line, fact_list *facts)
{
	if (starts_with(line, "MemTotal:"))
		add_amount(facts, "MemTotal in kB", from_word(line, 1));
}

/* A time namespace shifts the first and leaves the second. */
static void uptime(const char *line, fact_list *facts)
{
	add_amount(facts, "seconds up", line);
	add_amount(facts, "seconds idle", from_word(line, 1));
}

static void load(const char *line, fact_list *facts)
{
	struct fact fact = { .amount_count = 4 };
	double *n = fact.amounts;

	if (sscanf(line, "%lf %lf %lf %*u/%lf", n, n + 1, n + 2, n + 3) != 4)
		return;
	fact.key = xstrdup("load averages and tasks");
	*vec_push(facts) = fact;
}

static bool lies_near(double value, double a, double b, double share, double slack)
{
	return value >= fmin(a, b) * (1 - share) - slack &&
	       value <= fmax(a, b) * (1 + share) + slack;
}

bool amounts_between(const struct fact *guest, const struct fact *before, const struct fact *after)
{
	for (int i = 0; i < guest->amount_count; i++)
		if (!lies_near(guest->amounts[i], before->amounts[i], after->amounts[i], 0, 0))
			return false;
	return true;
}

/*
 * Load goes up and down, so it can leave the span of the two snapshots; and any idle machine has a
 * load of zero. In both cases the number of tasks decides.
 */
static bool load_matches(const struct fact *guest, const struct fact *before,
			 const struct fact *after)
{
	const double *seen = guest->amounts, *first = before->amounts, *last = after->amounts;
	bool exact = seen[0] + seen[1] + seen[2] > 0;
	bool near = seen[3] > 0 && lies_near(seen[3], first[3], last[3], 0.4, 8);

	for (int i = 0; i < 3; i++) {
		exact &= lies_near(seen[i], first[i], last[i], 0, 0);
		near &= lies_near(seen[i], first[i], last[i], 0.25, 0.1);
	}
	return exact || near;
}

/* "24: 1 0 IO-APIC 5-edge ACPI:Ged". The rows with no number are the same on every machine. */
static void interrupt(const char *line, fact_list *facts)
{
	const char *name = from_word(line, 1);

	while (*name && strspn(name, "0123456789") == strcspn(name, " "))
		name = from_word(name, 1);
	if (isdigit((unsigned char)*line) && *name)
		add_owned(facts, xasprintf("%.*s %s", WORD(line, 0), name));
}

static void module(const char *line, fact_list *facts)
{
	add_owned(facts, xasprintf("%.*s", WORD(line, 0)));
}

/* "0000-0fff : NAME". A reader without privilege gets zeros, and the names all the same. */
static void memory_region(const char *line, fact_list *facts)
{
	add(facts, from_word(line, 2));
}

/* "ID PARENT DEVICE ROOT POINT OPTIONS... - TYPE SOURCE OPTIONS" */
static void mount_entry(const char *line, fact_list *facts)
{
	const char *tail = strstr(line, " - "), *layer = strstr(line, "upperdir=");

	if (!tail)
		return;
	tail += strlen(" - ");
	if (starts_with(from_word(tail, 1), "/dev/"))
		add_owned(facts, xasprintf("%.*s %.*s", WORD(line, 2), WORD(tail, 1)));
	else if (layer)
		add_owned(facts, xstrndup(layer, strcspn(layer, ",")));
	else if (strstr(line, " / / "))
		add_owned(facts, xasprintf("%.*s %s", WORD(line, 2), tail));
}

static void seccomp_mode(const char *line, fact_list *facts)
{
	if (starts_with(line, "Seccomp_filters:") && !is_zero(from_word(line, 1)))
		add(facts, line);
}

static void capabilities(const char *line, fact_list *facts)
{
	if (starts_with(line, "CapEff:"))
		add(facts, line);
}

static void ip_address(const char *line, fact_list *facts)
{
	const char *address = from_word(line, 1);

	if (!starts_with(address, "127.") && !streq(address, "::1"))
		add(facts, address);
}

static void mac_address(const char *line, fact_list *facts)
{
	if (!is_zero(from_word(line, 1)))
		add(facts, from_word(line, 1));
}

/* The interface, destination, gateway and mask. */
static void route(const char *line, fact_list *facts)
{
	if (!starts_with(line, "Iface ") && !starts_with(line, "lo "))
		add_owned(facts, xasprintf("%.*s %.*s %.*s %.*s", WORD(line, 0), WORD(line, 1),
					   WORD(line, 2), WORD(line, 7)));
}

static void neighbour(const char *line, fact_list *facts)
{
	if (isdigit((unsigned char)*line) && !is_zero(from_word(line, 3)))
		add_owned(facts, xasprintf("%.*s %.*s", WORD(line, 0), WORD(line, 3)));
}

/* "MAJOR MINOR BLOCKS NAME" */
static void partition(const char *line, fact_list *facts)
{
	if (isdigit((unsigned char)*line) && !starts_with(from_word(line, 3), "ram"))
		add(facts, from_word(line, 2));
}

/* "MAJOR MINOR NAME READS..."; every kernel has loop devices that were never read. */
static void used_disk(const char *line, fact_list *facts)
{
	if (!is_zero(from_word(line, 3)))
		add_owned(facts, xasprintf("%.*s", WORD(line, 2)));
}

static void disk_size(const char *line, fact_list *facts)
{
	if (!starts_with(line, "ram") && !is_zero(from_word(line, 1)))
		add(facts, line);
}

static void symbol_address(const char *line, fact_list *facts)
{
	if (!is_zero(line))
		add(facts, line);
}

/* "ID:CONTROLLERS:PATH" */
static void cgroup_path(const char *line, fact_list *facts)
{
	const char *path = strstr(line, ":/");

	if (path && !streq(path, ":/"))
		add(facts, path + 1);
}

#define UNNAMED "localhost|localhost.localdomain|(none)"
#define PLACEHOLDERS                                                                            \
	"Not Specified|Not Applicable|None|N/A|Default string|To [Bb]e [Ff]illed [Bb]y O.E.M.|" \
	"System Product Name|0|0123456789"

const struct leak_rule leak_rules[LEAK_RULE_COUNT] = {
	{ "cpuinfo-model", "cpuinfo", "/proc/cpuinfo", cpu_model, .commonplace = "unknown",
	  .commonplace_in_vm = "QEMU *" },
	{ "cpu-microcode", "cpuinfo", "/proc/cpuinfo", microcode,
	  .commonplace_in_vm = "0x1|0x1000065|0xffffffff" },
	{ "meminfo-total", "meminfo", "/proc/meminfo", memory_total, .commonplace_in_vm = "*" },
	{ "loadavg", "loadavg", "/proc/loadavg", load, load_matches, .per_kernel = true },
	{ "uptime", "uptime", "/proc/uptime", uptime, .per_kernel = true },
	{ "kernel-version", "version", "/proc/version", whole_line, .commonplace_in_vm = "*" },
	{ "interrupts", "interrupts", "/proc/interrupts", interrupt, .per_kernel = true },
	{ "modules", "modules", "/proc/modules", module, .per_kernel = true },
	{ "iomem", "iomem", "/proc/iomem", memory_region, .per_kernel = true },
	{ "self-mountinfo", "mountinfo", "/proc/self/mountinfo", mount_entry, .per_kernel = true },
	{ "self-status-seccomp", "status", "/proc/self/status", seccomp_mode, .per_kernel = true },
	{ "self-status-caps", "status", "/proc/self/status", capabilities, .commonplace = "*" },
	{ "dmi-product-name", "product-name", "/sys/class/dmi/id/product_name", whole_line,
	  .commonplace = PLACEHOLDERS, .commonplace_in_vm = "Standard PC *|QEMU *|KVM*" },
	{ "dmi-board-serial", "board-serial", "/sys/class/dmi/id/board_serial", whole_line,
	  .commonplace = PLACEHOLDERS },
	{ "machine-id", "machine-id", "/etc/machine-id", whole_line,
	  .commonplace = "uninitialized" },
	{ "kernel-random-uuid", "uuid", "/proc/sys/kernel/random/uuid", whole_line,
	  .differs_by_design = true },
	{ "kernel-hostname-sysctl", "hostname", "/proc/sys/kernel/hostname", whole_line,
	  .commonplace = UNNAMED },
	{ "etc-hostname", "etc-hostname", "/etc/hostname", uncommented, .commonplace = UNNAMED },
	{ "hostname-cmd", "nodename", "uname(2)", whole_line, .commonplace = UNNAMED },
	{ "ip-addr", "ip-addresses", "getifaddrs(3)", ip_address,
	  .commonplace_in_vm = "10.0.2.15|*::5054:ff:fe12:3456" },
	{ "ip-route", "route", "/proc/net/route", route, .per_kernel = true },
	{ "arp-table", "arp", "/proc/net/arp", neighbour, .commonplace_in_vm = "10.0.2.* 52:55:*" },
	{ "date-tz", "time-zone", "localtime(3)", whole_line, .commonplace = "UTC +0|GMT +0" },
	{ "partitions", "partitions", "/proc/partitions", partition, .commonplace_in_vm = "*" },
	{ "diskstats", "diskstats", "/proc/diskstats", used_disk, .per_kernel = true },
	{ "disk-model", "disk-model", "/sys/block/*/device/model", device_value,
	  .commonplace_in_vm = "QEMU *" },
	{ "disk-serial", "disk-serial", "/sys/block/*/device/serial", device_value },
	{ "disk-size", "disk-size", "/sys/block/*/size", disk_size, .commonplace_in_vm = "*" },

	{ "boot-id", "boot-id", "/proc/sys/kernel/random/boot_id", whole_line },
	{ "kernel-cmdline", "cmdline", "/proc/cmdline", whole_line, .commonplace_in_vm = "*" },
	{ "kallsyms", "kallsyms", "/proc/kallsyms", symbol_address, .per_kernel = true },
	{ "dmesg", "dmesg", "syslog(2), else /dev/kmsg", whole_line, .per_kernel = true,
	  .kernel_wide = true },
	{ "cpuid-brand", "cpuid", "the CPUID instruction", whole_line,
	  .commonplace_in_vm = "QEMU *" },
	{ "cgroup-path", "cgroup", "/proc/self/cgroup", cgroup_path, .per_kernel = true },
	{ "mac-address", "mac-addresses", "/sys/class/net/*/address and getifaddrs(3)", mac_address,
	  .commonplace_in_vm = "52:54:00:12:34:56" },
	{ "virtio-serial", "virtio-serial", "/sys/block/*/serial", device_value },
};

void facts_extract(const struct leak_rule *rule, const char *text, fact_list *facts)
{
	autofree char *copy = xstrdup(text);

	for (char *rest = copy; rest;) {
		char *line = strsep(&rest, "\n");

		line += strspn(line, " ");
		for (size_t end = strlen(line); end && line[end - 1] == ' ';)
			line[--end] = '\0';
		if (*line)
			rule->extract(line, facts);
	}
}

void facts_free(fact_list *facts)
{
	vec_each(fact, facts)
		free(fact->key);
	vec_free(facts);
}
