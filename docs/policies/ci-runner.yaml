# A CI runner that builds pull requests from strangers. A job needs the network, but it must not
# reach the runner, its credentials or the jobs that come after it.
schema: sandgauge.policy/1

require:
  access: qualifies
  resources: qualifies
  patching: caveats

allow:
  read: [/var/cache/ci]
  write: []
  reach: [network.route-out, network.dns]

forbid:
  - secrets.*
  - network.metadata-route
  - limits.outlives
  - surface.unfiltered-guest
  - cves.known-escape

must:
  write: workspace
  run: workload
