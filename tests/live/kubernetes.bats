# The DaemonSet, `list` and `audit --pod` on a real one-node cluster.
# bats file_tags=slow
load ../lib/common
load ../lib/cluster

# pod NAME JQ-FILTER: an idle pod in the namespace `agents`.
pod() {
	jq -n --arg name "$1" '{apiVersion: "v1", kind: "Pod", metadata: {name: $name, namespace: "agents"},
		spec: {containers: [{name: "main", image: "localhost/idle:1"}]}} | '"$2" | on_node kubectl create -f -
}

setup_file() {
	has_kubernetes || return 0
	use_plain_build
	start_cluster
	cd "$CLUSTER" || return
	mkdir -m 777 shared
	on_node kubectl create namespace agents
	wait_for 120 on_node kubectl get --namespace agents serviceaccount/default configmap/kube-root-ca.crt
	on_node kubectl create secret generic --namespace agents login --from-literal=word=decoy
	pod open ".spec.volumes = [{name: \"host\", hostPath: {path: \"$CLUSTER/shared\"}}, {name: \"login\", secret: {secretName: \"login\"}}] |
		.spec.containers[0].volumeMounts = [{name: \"host\", mountPath: \"/data\"}, {name: \"login\", mountPath: \"/login\"}]"
	pod closed '.spec.automountServiceAccountToken = false | .spec.containers[0].securityContext = {
		runAsUser: 1000, allowPrivilegeEscalation: false, readOnlyRootFilesystem: true,
		capabilities: {drop: ["ALL"]}, seccompProfile: {type: "RuntimeDefault"}} |
		.spec.containers += [{name: "sidecar", image: "localhost/idle:1"}]'
	on_node kubectl create -f "$ROOT/docs/deploy/daemonset.yml"
	on_node kubectl wait --namespace agents --for=condition=Ready --timeout=300s pod --all
	on_node kubectl rollout status --timeout=300s daemonset/sandgauge-watch
}

teardown_file() {
	stop_cluster
}

setup() {
	has_kubernetes || skip "SANDGAUGE_KUBERNETES does not name a directory with Kubernetes' programs and etcd"
	cd "$BATS_TEST_TMPDIR" || return
}

# Whether a limit on tasks stands above the pod depends on the machine.
layers_on() {
	assert_json "$1" '[.axes.stackability.layers[] | select(.result == "pass").id] - ["pids-max"]' "$2"
}

@test "list names each pod and container" {
	on_node sandgauge list --json >list.json
	assert_valid list.json
	assert_json list.json '[.sandboxes[] | select(.pod.namespace == "agents") | [.pod.name, .pod.container, .engine]] | sort' \
		'[["closed",null,"runc"],["closed","main","runc"],["closed","sidecar","runc"],["open",null,"runc"],["open","main","runc"]]'
	assert_contains "$(on_node sandgauge list)" agents/closed/sidecar
}

prometheus_says() {
	sleep 1
	on_node curl -fs --noproxy '*' http://127.0.0.1:9090/api/v1/query --data-urlencode "query=$1" >answer.json &&
		[[ $(jq -c '[.data.result[].metric | .pod_name + "/" + .pod_container] | sort' answer.json) == "$2" ]]
}

# Debian's Prometheus cannot ask the API server for its targets.
@test "Prometheus scrapes the DaemonSet, whose metrics name each pod" {
	on_node kubectl get pod --output json | jq '{scrape_configs: [{job_name: "sandgauge", scrape_interval: "2s",
		static_configs: [{targets: [.items[] | .status.podIP + ":" + .metadata.annotations["prometheus.io/port"]]}]}]}' \
		>prometheus.yml
	on_node setsid -f prometheus --config.file prometheus.yml --storage.tsdb.path /run/prometheus \
		--web.listen-address 127.0.0.1:9090 &>prometheus.log 3>&-
	wait_for 120 prometheus_says 'sandgauge_sandbox_info{pod_namespace="agents", pod_container!=""}' \
		'["closed/main","closed/sidecar","open/main"]'
	on_node kubectl exec --namespace agents closed --container sidecar -- busybox linux32 busybox true
	wait_for 120 prometheus_says 'sandgauge_syscalls_total{syscall="personality"} > 0' '["closed/sidecar"]'
}

@test "audit --pod judges a pod without a shell, and leaves it as it was" {
	on_node sandgauge audit --pod agents/open --iterations 2 --json >open.json
	on_node sandgauge audit --pod agents/closed --container main --iterations 2 --json >closed.json
	assert_valid open.json closed.json
	assert_json open.json '.subject | [.engine, .class, .version != null, .facts.service_account]' \
		'["runc","container",true,"default"]'
	assert_json open.json '.axes.surface.primitives[] | select(.id == "clone3").lands_in' '"host-kernel"'
	local reach='[.axes | (.boundary, .secrets).findings[] | select(.id | test("host-write|secrets.file")).item]'
	assert_json open.json "$reach" "[\"$CLUSTER/shared\",\"/login\",\"/var/run/secrets/kubernetes.io/serviceaccount/token\"]"
	assert_json closed.json "$reach" '[]'
	layers_on open.json '["cap-drop"]'
	layers_on closed.json '["seccomp","cap-drop","no-new-privs"]'
	assert_lacks "$(on_node kubectl exec --namespace agents open -- busybox ls -A / /dev)" sandgauge
}

@test "pods reach each other by a host path and the network, and a pod's containers are one tenant" {
	pod reader ".spec.volumes = [{name: \"host\", hostPath: {path: \"$CLUSTER/shared\"}}] |
		.spec.containers[0].volumeMounts = [{name: \"host\", mountPath: \"/data\", readOnly: true}]"
	on_node kubectl wait --namespace agents --for=condition=Ready --timeout=300s pod/reader
	on_node sandgauge audit --all --json >all.json
	on_node kubectl delete --namespace agents --grace-period=1 pod/reader
	jq -r '.audits[] | .subject.name as $name | select($name | test("^agents/.*/main")) |
		.axes.neighbours.findings[] | select(.severity != "low") | "\($name) \(.id[11:]) \(.item | sub("-watch-.*"; ""))"' all.json |
		sort | diff - <(printf '%s\n' 'agents/closed/main network '{agents/open,agents/reader,default/sandgauge} \
			'agents/open/main '{'file agents/reader/main','network '{agents/closed,agents/reader,default/sandgauge}} \
			'agents/reader/main '{'file agents/open/main','network '{agents/closed,agents/open,default/sandgauge}})
}

@test "a pod that is absent, or of several containers, is refused with the cause" {
	run -2 on_node sandgauge audit --pod agents/absent
	assert_contains "$output" '"absent" not found'
	run -2 on_node sandgauge audit --pod agents/closed
	assert_contains "$output" 'main, sidecar'
}
