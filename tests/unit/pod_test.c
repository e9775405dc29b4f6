#include "host/discover/pod.h"
#include "tests/lib/unit.h"

#define UID "0b1f6c1e-5d0a-4c57-9d3e-7a61c2f0e9aa"
#define SYSTEMD_UID "0b1f6c1e_5d0a_4c57_9d3e_7a61c2f0e9aa"

static void expect_path(const char *annotations, const char *expected)
{
	autofree char *config = xasprintf("{\"annotations\": {%s}}", annotations), *path = NULL;
	struct pod pod = { 0 };

	assert_int_equal(pod_from_config(config, strlen(config), &pod), expected != NULL);
	path = pod_path(&pod);
	assert_string_equal(path, expected ?: "/");
}

static void a_bundle_names_its_pod(void **state)
{
	expect_path("\"io.kubernetes.cri.sandbox-namespace\": \"agents\","
		    "\"io.kubernetes.cri.sandbox-name\": \"a-0\","
		    "\"io.kubernetes.cri.container-name\": \"main\"",
		    "agents/a-0/main");
	expect_path(
		"\"io.kubernetes.pod.namespace\": \"agents\", \"io.kubernetes.pod.name\": \"a-0\","
		"\"io.kubernetes.container.name\": \"POD\"",
		"agents/a-0");
	expect_path("\"io.kubernetes.cri.sandbox-name\": \"a-0\"", NULL);
	expect_path("\"io.kubernetes.pod.namespace\": 1, \"io.kubernetes.pod.name\": []", NULL);
	assert_false(pod_of_container("../../../../etc", &(struct pod){ 0 }));
}

static void a_cgroup_gives_the_outermost_pod(void **state)
{
	static const char *const cgroups[] = {
		"0::/kubepods/besteffort/pod" UID "/0123\n",
		"0::/kubepods.slice/kubepods-pod" SYSTEMD_UID ".slice/cri-containerd-0123.scope\n",
		"0::/../../pod" UID "/x/pod11111111-2222-3333-4444-555555555555\n",
	};

	array_each(cgroup, cgroups) {
		autofree char *uid = cgroup_pod_uid(*cgroup);

		assert_string_equal(uid, UID);
	}
	assert_null(cgroup_pod_uid("0::/machine.slice/libpod-" UID ".scope\n"));
	assert_null(cgroup_pod_uid("0::/system.slice/podman.service\n"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_bundle_names_its_pod),
		cmocka_unit_test(a_cgroup_gives_the_outermost_pod),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
