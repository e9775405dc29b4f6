# One watcher on each node. `make image` builds its image: push that to your registry, and name it
# below. docs/kubernetes.md has the steps.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: sandgauge-watch
  labels: {app.kubernetes.io/name: sandgauge}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: sandgauge}
  template:
    metadata:
      labels: {app.kubernetes.io/name: sandgauge}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      hostPID: true # the watcher sees only its own PID namespace
      automountServiceAccountToken: false
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
        - {operator: Exists, effect: NoSchedule}
      containers:
        - name: watch
          image: localhost/sandgauge:0.1.0
          command: [sandgauge]
          args: [watch, --all, --learn, 10m, --listen, "0.0.0.0:9464"]
          env:
            - {name: SANDGAUGE_HOST_ROOT, value: /host}
          ports:
            - {name: metrics, containerPort: 9464}
          readinessProbe:
            httpGet: {path: /, port: metrics}
          resources:
            requests: {cpu: 20m, memory: 128Mi}
            limits: {memory: 512Mi} # the kernel charges the BPF maps to it too
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: [BPF, PERFMON, SYS_PTRACE, DAC_READ_SEARCH]
            seccompProfile: {type: RuntimeDefault}
            # The default profile forbids looking at processes outside it. Before Kubernetes 1.30,
            # use the container.apparmor.security.beta.kubernetes.io/watch annotation.
            appArmorProfile: {type: Unconfined}
          volumeMounts:
            # For the runtimes' records, the engines' files and the package database.
            - {name: host, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}
      volumes:
        - name: host
          hostPath: {path: /, type: Directory}
