#include <fcntl.h>
#include <md5.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "host/discover/binary.h"
#include "host/discover/package.h"
#include "host/discover/recognise.h"
#include "tests/lib/elf_sample.h"
#include "tests/lib/unit.h"

#define RUNC "runc is a command line client for running applications\0"
#define GVISOR "runsc-sandboxgvisor.dev/gvisor/pkg/sentry/kernel\0"
#define FIRECRACKER "1.14.11.0.3Firecracker vPath to unix domain socket used by the API."
#define STRINGS(text) identify(&TEXT_SECTION(".rodata", text), 1)

static int file_of(const void *data, size_t size)
{
	int fd = memfd_create("sample", MFD_CLOEXEC);

	assert_ok(fd_write_all(fd, data, size));
	return fd;
}

static struct engine_identity identify(const struct sample_section *sections, size_t count)
{
	struct engine_identity identity = { 0 };
	autobuffer struct buffer file = { 0 };
	autoclose int fd = -1;

	elf_sample(sections, count, &file);
	fd = file_of(file.data, file.size);
	binary_identify(fd, &identity);
	return identity;
}

static void expect(struct engine_identity identity, const char *engine, const char *version)
{
	assert_string_equal(identity.engine ?: "", engine);
	assert_string_equal(identity.version, version);
	assert_int_equal(identity.version_source != VERSION_UNKNOWN, *version != 0);
}

static void engines_are_known_by_their_strings(void **state)
{
	expect(STRINGS("QEMU emulator version 9.1.0 (v9.1.0-12)"), "qemu", "9.1.0");
	expect(STRINGS("Launch a cloud-hypervisor VMM.cloud-hypervisor v44.0\nx"),
	       "cloud-hypervisor", "44.0");
	expect(STRINGS(GVISOR "release-20260511.0\0"), "gvisor", "20260511.0");
	expect(STRINGS(RUNC "v1.3.0-rc.2-0-gd842d77\0v2.0.0"), "runc", "1.3.0-rc.2");
	expect(STRINGS("github.com/containers/crun/issues\0001.21\0%s version %s\n"), "crun",
	       "1.21");
	expect(STRINGS("fc_vcpu msb_krun-0.1.32/src"), "libkrun", "");
	expect(STRINGS("qemu firecracker runsc 1.2.3"), "", "");
}

static void sysbox_is_not_runc(void **state)
{
	static const char runc[] = "{\"init_process_pid\": 9, \"init_process_start\": 1}";
	static const char sysbox[] =
		"{\"init_process_pid\": 9, \"init_process_start\": 1, \"sys_mgr\": {}}";

	assert_true(runtime_record_parse(runc, strlen(runc), &(struct runtime_record){ 0 }));
	assert_false(runtime_record_parse(sysbox, strlen(sysbox), &(struct runtime_record){ 0 }));
	assert_null(STRINGS("sysbox-runc is a command line client for running system").engine);
}

static void a_doubtful_version_is_unknown(void **state)
{
	expect(STRINGS("QEMU emulator version %s"), "qemu", "");
	expect(STRINGS("Launch a cloud-hypervisor VMM.cloud-hypervisor v44.0-12-gabc\n"),
	       "cloud-hypervisor", "");
	expect(STRINGS(GVISOR "release-20260511.0\0release-20250101.0\0"), "gvisor", "");
	expect(STRINGS(GVISOR "since release-20250101.0 this"), "gvisor", "");
	expect(STRINGS(RUNC "v1.3.0-17-gd842d77"), "runc", "");
	expect(STRINGS("github.com/containers/crun/issues\0spec 1.0.0\0%s version %s\n"), "crun",
	       "");
	expect(STRINGS(FIRECRACKER), "firecracker", "");
}

static void firecrackers_version_is_found_by_its_bounds(void **state)
{
	const uint64_t fixed[] = { SAMPLE_ADDRESS(0), 6, SAMPLE_ADDRESS(0) + 6, 5 },
		       moved[] = { 0, 6 };
	const struct {
		char strings[sizeof(FIRECRACKER)];
		uint64_t pointer, length;
	} unmoved = { FIRECRACKER, SAMPLE_ADDRESS(0), 6 };
	const Elf64_Rela relocation = { SAMPLE_ADDRESS(1), R_X86_64_RELATIVE, SAMPLE_ADDRESS(0) };
	struct sample_section sections[] = {
		TEXT_SECTION(".rodata", FIRECRACKER),
		{ ".data.rel.ro", moved, sizeof(moved) },
		{ ".rela.dyn", &relocation, sizeof(relocation) },
	};

	expect(identify(sections, 3), "firecracker", "1.14.1");
	sections[1].data = fixed;
	expect(identify(sections, 2), "firecracker", "1.14.1");
	sections[1].size = sizeof(fixed);
	expect(identify(sections, 2), "firecracker", "");
	sections[0] = (struct sample_section){ ".rodata", &unmoved, sizeof(unmoved) };
	expect(identify(sections, 1), "firecracker", "1.14.1");
}

static void go_and_package_notes_give_versions(void **state)
{
	struct sample_section sections[] = {
		TEXT_SECTION(".rodata", RUNC),
		TEXT_SECTION(".note.package",
			     "\4\0\0\0\0\0\0\0\x7e\x1a\xfe\xca"
			     "FDO\0"
			     "{\"type\":\"rpm\",\"name\":\"runc\",\"version\":\"1.2.5-1.fc42\"}\0"),
		TEXT_SECTION(".go.buildinfo", "mod\tgithub.com/opencontainers/runc\tv1.2.6\t\n"),
	};
	struct engine_identity identity = identify(sections, 2);

	expect(identity, "runc", "1.2.5");
	assert_string_equal(identity.package_version, "1.2.5-1.fc42");
	expect(identify(sections, 3), "runc", "1.2.6");
}

static void a_package_version_gives_upstreams(void **state)
{
	static const struct {
		const char *engine, *package, *full, *upstream;
	} cases[] = {
		{ "runc", "runc", "1.1.5+ds1-1+deb12u1", "1.1.5" },
		{ "runc", "runc", "1.0.0~rc93+ds1-5", "1.0.0-rc93" },
		{ "runc", "runc", "1.3.0+really1.2.5-0ubuntu1", "1.2.5" },
		{ "runc", "runc", "1.2.0~git20240101.abc-1", "" },
		{ "runc", "containerd.io", "1.7.27-1", "" },
		{ "qemu", "qemu-system-x86", "1:7.2+dfsg-7+deb12u18", "7.2" },
		{ "gvisor", "runsc", "0.0~20221219.0-2+b3", "20221219.0" },
	};

	array_each(row, cases) {
		struct engine_identity identity = { .engine = row->engine };

		package_record(&identity, "dpkg", row->package, row->full);
		expect(identity, row->engine, row->upstream);
		assert_string_equal(identity.package_version, row->full);
	}
}

static void put_file(const char *root, const char *name, const void *data, size_t size)
{
	autofree char *path = xasprintf("%s/%s", root, name);
	autoclose int fd = -1;

	unlink(path);
	fd = open(path, O_CREAT | O_WRONLY | O_CLOEXEC, 0600);
	assert_ok(fd_write_all(fd, data, size));
}

static void a_replaced_file_is_of_no_package(void **state)
{
	static const char status[] =
		"Package: runc\nStatus: deinstall ok config-files\nVersion: 1.0.1-1\n\n"
		"Package: runc\nStatus: install ok installed\nVersion: 1.1.5-1\n";
	char root[] = "/tmp/sandgauge-root-XXXXXX", digest[MD5_DIGEST_STRING_LENGTH];
	autofree char *info = xasprintf("%s/var/lib/dpkg/info", mkdtemp(root));
	autofree char *path = xasprintf("%s/runc", root), *sums = NULL;
	autobuffer struct buffer file = { 0 };
	struct engine_identity packaged, replaced;

	elf_sample(&TEXT_SECTION(".rodata", RUNC), 1, &file);
	sums = xasprintf("%s  usr/sbin/runc\n", MD5Data((uint8_t *)file.data, file.size, digest));
	assert_ok(child_run_checked(&(struct child_spec){ ARGV("mkdir", "-p", info) }, NULL));
	put_file(info, "runc:amd64.md5sums", sums, strlen(sums));
	put_file(info, "../status", status, strlen(status));
	setenv("SANDGAUGE_HOST_ROOT", root, 1);
	put_file(root, "runc", file.data, file.size);
	assert_ok(engine_of_file(path, &packaged));
	put_file(root, "runc", file.data, file.size + 1);
	assert_ok(engine_of_file(path, &replaced));
	assert_fails_with(engine_of_file(root, &(struct engine_identity){ 0 }),
			  "not a regular file");
	unsetenv("SANDGAUGE_HOST_ROOT");
	assert_ok(child_run_checked(&(struct child_spec){ ARGV("rm", "-r", root) }, NULL));

	expect(packaged, "runc", "1.1.5");
	assert_string_equal(packaged.package, "runc");
	expect(replaced, "runc", "");
	assert_null(replaced.package_source);
}

static void a_name_cannot_forge_the_fields_after_it(void **state)
{
	struct proc_stat stat;

	assert_true(proc_stat_parse(
		"7 (a) Z 1 \n)) S 42 7 7 0 -1 4194560 0 0 0 0 0 0 0 0 20 0 3 0 999 0", &stat));
	assert_int_equal(stat.parent, 42);
	assert_int_equal(stat.start_time, 999);
	assert_false(stat.zombie || stat.kernel_thread);
	assert_false(proc_stat_parse("7 (a) S 42 7", &stat));
	assert_false(proc_stat_parse("", &stat));
	assert_true(status_says_init("Name:\tx\nNStgid:\t4011\t1\n"));
	assert_false(status_says_init("Name:\tx\\nNStgid:\t1\nNStgid:\t1\n"));
	assert_false(status_says_init("NStgid:\t4011\t11\n"));
}

#define ID(digit) digit digit digit digit digit digit digit digit

static void ids_and_paths_are_picked_out(void **state)
{
	autofree char *id =
		cgroup_container_id("0::/docker/" ID(ID("a")) "/docker-" ID(ID("1")) ".scope\n");
	autofree char *type = mountinfo_type(
		"260 1 0:1 / /a rw - ext4 x rw\n26 1 0:2 / /b rw - fuse.x y rw\n", 26);
	autofree char *library = maps_find_file(
		"1-2 r 0 0:0 1  /lib/libkrunfw.so.4\n3-4 r 0 0:0 2  /a b/libkrun.so.1.9.8\n",
		"libkrun.so");

	assert_string_equal(id, ID(ID("1")));
	assert_null(cgroup_container_id("0::/" ID(ID("a")) "0\n"));
	assert_string_equal(type, "fuse.x");
	assert_string_equal(library, "/a b/libkrun.so.1.9.8");
}

static void sandboxes_are_named_by_their_options(void **state)
{
	static const struct {
		const char *engine, *name, *words[6];
	} cases[] = {
		{ "qemu", "web", { "qemu", "-name", "guest=web,debug-threads=on" } },
		{ "qemu", "", { "qemu", "-name" } },
		{ "firecracker", "vm1", { "firecracker", "--api-sock", "/a.sock", "--id", "vm1" } },
		{ "cloud-hypervisor", "b.sock", { "ch", "--api-socket=path=/run/b.sock" } },
		{ "libkrun", "lab", { "msb", "sandbox", "--name", "lab" } },
		{ "gvisor", "box", { "runsc-sandbox", "boot", "--bundle=/b", "box" } },
	};

	array_each(row, cases) {
		scoped(string_list_free) string_list arguments = { 0 };
		struct found_sandbox found = { .identity.engine = row->engine };

		for (const char *const *word = row->words; *word; word++)
			string_list_add(&arguments, *word);
		name_from_arguments(&arguments, &found);
		assert_string_equal(found.name, row->name);
	}
}

static void we_are_no_engine_and_a_missing_process_is_an_error(void **state)
{
	struct engine_identity identity;

	assert_ok(engine_of_file("/proc/self/exe", &identity));
	assert_null(identity.engine);
	assert_int_equal(engine_of_process(INT32_MAX, &identity), -ESRCH);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(engines_are_known_by_their_strings),
		cmocka_unit_test(sysbox_is_not_runc),
		cmocka_unit_test(a_doubtful_version_is_unknown),
		cmocka_unit_test(firecrackers_version_is_found_by_its_bounds),
		cmocka_unit_test(go_and_package_notes_give_versions),
		cmocka_unit_test(a_package_version_gives_upstreams),
		cmocka_unit_test(a_replaced_file_is_of_no_package),
		cmocka_unit_test(a_name_cannot_forge_the_fields_after_it),
		cmocka_unit_test(ids_and_paths_are_picked_out),
		cmocka_unit_test(sandboxes_are_named_by_their_options),
		cmocka_unit_test(we_are_no_engine_and_a_missing_process_is_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
