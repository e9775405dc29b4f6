# A gVisor that has systrap:  load ../lib/common; load ../lib/runsc

# Debian 12's own runsc is too old, so this takes the backported one unless $SANDGAUGE_RUNSC names a release.
need_newer_runsc() {
	local runsc=${SANDGAUGE_RUNSC:-}
	[[ -n $runsc ]] || ! runsc help platforms | grep -qx systrap || runsc=$(command -v runsc)
	[[ -n $runsc ]] || runsc=$("$ROOT/tools/unpack-packages" --backports runsc)/usr/bin/runsc ||
		unavailable "the backported runsc could not be downloaded"
	export SANDGAUGE_RUNSC=$runsc
}
