#!/bin/bash
# The tracer's cost beside its peers. ROUNDS sets how often each is measured.
set -euo pipefail
exec unshare --mount --net /usr/bin/python3 "$(dirname "$0")/trace_cost.py"
