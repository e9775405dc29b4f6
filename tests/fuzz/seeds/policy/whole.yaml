require: {escape: qualifies, recon: caveats}
allow: {read: [/a], write: [], reach: ["h:1"]}
forbid: [surface.*, {rule: cves.known-escape, item: x}]
must: {write: workspace, run: workload}
waivers:
  - {rule: surface.primitive, item: bpf, reason: why, expires: 2030-01-01}
  - {question: recon, subject: box, reason: why}
