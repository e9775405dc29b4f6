apiVersion: security-profiles-operator.x-k8s.io/v1beta1
kind: SeccompProfile
metadata:
  name: web
spec:
  defaultAction: SCMP_ACT_ERRNO
  baseProfileName: runtime
  architectures: [SCMP_ARCH_X86_64]
  syscalls:
    - action: SCMP_ACT_ALLOW
      names: [socket]
      args:
        - {index: 0, op: SCMP_CMP_EQ, value: 2}
    - action: SCMP_ACT_ERRNO
      errnoRet: 38
      names: [clone3]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: other}
---
apiVersion: security-profiles-operator.x-k8s.io/v1beta1
kind: SeccompProfile
metadata:
  name: runtime
spec:
  defaultAction: SCMP_ACT_ERRNO
  architectures: [SCMP_ARCH_X86_64]
  syscalls:
    - action: SCMP_ACT_ALLOW
      names: [close, execve, fstatfs, openat, write]
