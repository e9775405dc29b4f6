# A one-node Kubernetes cluster of the test's own:  load ../lib/common; load ../lib/cluster
# $SANDGAUGE_KUBERNETES names a directory with etcd, kube-apiserver, kube-controller-manager,
# kube-scheduler, kubelet and kubectl. The node is a set of namespaces with no way out.

has_kubernetes() {
	[[ -x ${SANDGAUGE_KUBERNETES:-}/kubelet ]]
}

# For setup_file, which cannot skip.
start_cluster() {
	need_root
	need_program runc busybox ip openssl
	local packages namespaces=(--net --uts --ipc)
	[[ -e /sys/fs/cgroup/cgroup.controllers ]] || namespaces+=(--cgroup)
	packages=$("$ROOT/tools/unpack-packages" containerd containernetworking-plugins prometheus) ||
		unavailable "containerd and Prometheus could not be downloaded"
	export CLUSTER=$BATS_FILE_TMPDIR PATH=$SANDGAUGE_KUBERNETES:$packages/usr/bin:$PATH
	export KUBECONFIG=$CLUSTER/kubeconfig CLUSTER_CGROUP=sandgauge-test-$$-$RANDOM
	"$ROOT/tools/pack-image" localhost/idle:1 "$CLUSTER/idle.tar" "$(command -v busybox)" sleep 1d
	make -s -C "$ROOT" --assume-old=all image IMAGE_ARCHIVE="$CLUSTER/sandgauge.tar"
	env -i -C "$CLUSTER" PATH="$PATH" KUBECONFIG="$KUBECONFIG" \
		unshare --pid --fork --kill-child --mount-proc "${namespaces[@]}" \
		"$ROOT/tests/lib/cluster-node" "$CLUSTER_CGROUP" "$packages/usr/lib/cni" \
		</dev/null >"$CLUSTER/node.log" 2>&1 3>&- &
	export CLUSTER_LAUNCHER=$!
	wait_for 600 node_has_settled
	[[ -e $CLUSTER/ready ]] || fail "$(tail "$CLUSTER"/*.log)"
	NODE=$(pgrep -P "$CLUSTER_LAUNCHER")
	export NODE
}

node_has_settled() {
	sleep 0.5
	[[ -e $CLUSTER/ready ]] || ! kill -0 "$CLUSTER_LAUNCHER"
}

# For teardown_file. Ending the node's init ends all that runs on it.
stop_cluster() {
	[[ -n ${CLUSTER_LAUNCHER:-} ]] || return 0
	kill -KILL "$CLUSTER_LAUNCHER"
	wait_for 60 remove_cluster_cgroups
}

remove_cluster_cgroups() {
	find /sys/fs/cgroup -ignore_readdir_race -depth -type d -path "*/$CLUSTER_CGROUP*" -delete 2>/dev/null
}

on_node() {
	nsenter --target "$NODE" --pid --mount --net --uts --ipc --cgroup \
		env -i -C "$PWD" PATH="$PATH" KUBECONFIG="$KUBECONFIG" HOME="$CLUSTER/home" \
		SANDGAUGE_HOME="$CLUSTER/home" SANDGAUGE_STORE="$SANDGAUGE_STORE" "$@"
}
