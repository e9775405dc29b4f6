# e2b, daytona and arrakis, against a stand-in on loopback: see tests/lib/stand_in.
load ../lib/common

PRODUCTS=(e2b daytona arrakis)
KEY=key-0123456789abcdef

setup_file() {
	need_root
	need_program runc busybox unshare nsenter curl
	[[ ! -d $SHARED_DATA ]] ||
		/usr/bin/python3 "$ROOT/tests/lib/stand_in/specs.py" "$SHARED_DATA/api" >"$BATS_FILE_TMPDIR/specs.json"
}

setup() {
	local specs=("$BATS_FILE_TMPDIR/specs.json")
	[[ -f ${specs[0]} ]] || specs=()
	cd "$BATS_TEST_TMPDIR" || return
	mkdir "${PRODUCTS[@]/#/runs-}"
	start /usr/bin/python3 -B "$ROOT/tests/lib/stand_in" "$PWD" "${specs[@]}"
	SERVER=$STARTED
	wait_for 60 test -s port
	URL=http://127.0.0.1:$(<port)
	unset E2B_DOMAIN DAYTONA_TARGET
	export E2B_API_URL=$URL E2B_SANDBOX_URL=$URL/envd E2B_API_KEY=$KEY
	export DAYTONA_API_URL=$URL/api/ DAYTONA_API_KEY=$KEY
}

teardown() {
	stop_server
	end_started
}

stop_server() {
	[[ -z ${SERVER:-} ]] || { kill "$SERVER" && wait "$SERVER"; }
	SERVER=
}

faults() {
	printf '%s\n' "${@:-none none}" >faults
}

# Starts an audit of each product at once. Each has its own place for notes.
start_audits() {
	local product url
	AUDITS=()
	for product in "${PRODUCTS[@]}"; do
		url=()
		[[ $product != arrakis ]] || url=(--url "$URL")
		SANDGAUGE_RUN_DIR=$PWD/runs-$product start sandgauge audit "$product" "${url[@]}" \
			--json --iterations 3 "$@" >"$product.json" 2>"$product.err"
		AUDITS+=("$STARTED")
	done
}

# await_audits STATUS
await_audits() {
	local i status
	for i in "${!PRODUCTS[@]}"; do
		status=0
		wait "${AUDITS[i]}" || status=$?
		[[ $status == "$1" ]] ||
			fail "${PRODUCTS[i]}: status $status, not $1: $(<"${PRODUCTS[i]}.err")"
	done
}

# audit_each STATUS [OPTION]...
audit_each() {
	start_audits "${@:2}"
	await_audits "$1"
	assert_tidy
}

each_says() {
	local product
	for product in "${PRODUCTS[@]}"; do
		assert_contains "$(<"$product.err")" "$1"
	done
}

each_has() {
	local product
	for product in "${PRODUCTS[@]}"; do
		assert_json "$product.json" "$1" "$2"
	done
}

has_seen() {
	(($(grep -c " $1 " requests) >= $2))
}

has_sandboxes() {
	(($(find sandboxes -mindepth 1 -maxdepth 1 | wc -l) == $1))
}

# Any audit begins by clearing what earlier ones left.
sweep_each() {
	local product
	for product in "${PRODUCTS[@]}"; do
		SANDGAUGE_RUN_DIR=$PWD/runs-$product sandgauge audit none --axes stackability >/dev/null
	done
}

assert_tidy() {
	assert_equal "$(ls sandboxes)" bystander
	assert_equal "$(<violations)" ""
	assert_equal "$(find runs-* -mindepth 2)" ""
	assert_equal "$(grep -e "$KEY" -e envd-fedcba -e wrong-key ./*.json ./*.err)" ""
}

@test "each product is created, probed, found on the host and destroyed" {
	audit_each 0
	assert_valid e2b.json daytona.json arrakis.json
	each_has '.subject | [.untested == (.adapter != "arrakis"), .hosted, .pin.file != null]' '[true,false,true]'
	assert_equal "$(sandgauge report e2b.json | grep -c 'against the real product')" 1
	each_has '.axes.surface | [.guest.kernel, .workloads.light.exit_status]' "[\"$(uname -r)\",0]"
	each_has '.axes.leakage.probes[] | select(.id == "kernel-version").result' '"leak"'
	# The stand-in's guests are containers, whatever the product claims.
	each_has '[.axes.surface.primitives[].lands_in] | index("guest-kernel")' null
	assert_json e2b.json '.subject | [.engine, .processes[0].comm]' '["firecracker","firecracker"]'
	assert_json arrakis.json '.subject.processes[0].comm' '"cloud-hyperviso"'
	assert_json daytona.json '.subject.processes[0].comm' '"sleep"'
	assert_json daytona.json '.axes.surface.primitives[] | select(.id == "clone3").lands_in' '"host-kernel"'
	assert_json daytona.json '.axes.stackability.layers[0] | [.id, .result, .basis]' \
		'["seccomp","not-exposed","declared"]'
	# The nested runc, not this host's.
	assert_json daytona.json '.subject | [.engine, .class, .pin.revision]' '["runc","container","v0.190.0"]'
	assert_json daytona.json '.subject.binary | test("^/proc/[0-9]+/root/.*/private/runc$")' true
	assert_equal "$(grep -c destroy requests)" 3
}

@test "a hosted sandbox is probed, and never compared with this machine" {
	faults 'boot elsewhere'
	audit_each 0
	assert_valid e2b.json daytona.json arrakis.json
	each_has '.subject | [.hosted, .version, .processes]' '[true,null,[]]'
	each_has '.axes.surface | [.guest.shares_host_kernel, .workloads.light, .seccomp]' '[null,null,null]'
	each_has '.axes.surface.primitives[] | select(.id == "clone3") | [.result, .lands_in]' '["reachable","unknown"]'
	each_has '[.axes.leakage.probes[]?.result | select(. == "leak" or . == "virtualized")]' '[]'
	each_has '.axes.stackability.verdict' '"skipped"'
	assert_json e2b.json .axes.cadence.pin.verdict '"opaque"'
	assert_json arrakis.json .axes.cadence.pin.verdict '"opaque"'
	# Nothing shows which engine a hosted daytona runs.
	assert_json daytona.json '[.subject.engine, .axes.cadence.verdict]' '[null,"skipped"]'
}

@test "the stand-in refuses what the published specs do not allow" {
	need_shared_data
	post() { curl -s --noproxy '*' -H "X-API-Key: $KEY" -H 'Content-Type: application/json' -d "$2" "$URL$1"; }
	assert_contains "$(post /sandboxes '{"timeout": 5}')" "'templateID' is a required property"
	assert_contains "$(post /api/sandbox '{"autoStop": 1}')" "'autoStop' was unexpected"
	assert_contains "$(post /toolbox/a/process/execute '{"command": 1}')" "is not of type 'string'"
	assert_contains "$(post /v1/vms/a/cmd '{}')" "'cmd' is a required property"
	assert_equal "$(wc -l <violations)" 4
}

@test "a refused connection" {
	stop_server
	start_audits
	await_audits 3
	each_says 'cannot connect: Connection refused'
	assert_equal "$(find runs-* -mindepth 2)" ""
}

@test "a bad token" {
	PRODUCTS=(e2b daytona)
	E2B_API_KEY=wrong-key DAYTONA_API_KEY=wrong-key audit_each 3
	each_says 'HTTP 401, the credentials were refused'
	assert_contains "$(<e2b.err)" 'check E2B_API_KEY'
	assert_equal "$(wc -l <requests)" 2
}

# bats test_tags=slow
@test "a few 429s are waited out, and endless ones are an error" {
	faults 'create 429'
	audit_each 3
	each_says 'HTTP 429, too many requests'
	faults 'create 429 2' 'upload 429 1' 'destroy 429 2'
	audit_each 0 --axes leakage
	each_has '.axes.leakage.verdict' '"partial"'
}

# bats test_tags=slow
@test "a sandbox whose creation ends in a 500, a cut or nonsense is found and removed" {
	faults 'create 500'
	audit_each 3
	each_says 'HTTP 500, the server failed'
	faults 'create cut'
	audit_each 3
	each_says 'cut short'
	faults 'create garbage'
	audit_each 3
	each_says 'did not answer in JSON'
	assert_equal "$(grep -c destroy requests)" 9
}

# bats test_tags=slow
@test "so is one whose creation times out" {
	faults 'create hang'
	audit_each 3 --timeout 2s
	each_says 'timed out after 2 s'
}

@test "one that appears after we gave up is removed by the next audit" {
	faults 'create late'
	start_audits --timeout 2s
	await_audits 3
	each_says 'never answered, and may yet create it'
	touch go-on
	wait_for 60 has_sandboxes 4
	sweep_each
	assert_tidy
}

@test "a sandbox that the server will not destroy is named" {
	faults 'create 500' 'destroy 409'
	start_audits --timeout 2s
	await_audits 3
	each_says 'may be left: DELETE'
	faults
	sweep_each
	assert_tidy
}

# bats test_tags=slow
@test "no id or redirect from the server turns our DELETE on anything else" {
	faults 'create redirect'
	audit_each 3
	each_says 'a redirect, which is not followed'
	PRODUCTS=(e2b daytona)
	for fault in empty-id dotted-id query-id; do
		faults "create $fault"
		audit_each 3
		each_says 'no usable sandbox id'
	done
}

# bats test_tags=slow
@test "a sandbox that never starts" {
	faults 'boot never'
	audit_each 3 --timeout 2s
	each_says 'the sandbox did not start'
	PRODUCTS=(daytona)
	faults 'boot error'
	audit_each 3
	each_says 'did not start (error): no space left'
}

# bats test_tags=slow
@test "a cut stream, a 500 or an absent exit status during a probe is inconclusive" {
	for fault in 'cut:cut short' '500:HTTP 500' 'no-status:no exit status'; do
		faults "probe ${fault%:*}"
		audit_each 0 --axes leakage
		each_has ".axes.leakage | [.verdict, (.reason | contains(\"${fault#*:}\"))]" '["inconclusive",true]'
		assert_equal "$(grep -l 127.0.0.1 e2b.json daytona.json arrakis.json)" ""
	done
}

# bats test_tags=slow
@test "a command that hangs times out" {
	faults 'run hang'
	audit_each 3 --timeout 3s
	each_says 'timed out after 3 s'
}

@test "Ctrl-C removes the sandbox, even if the server is busy at first" {
	faults 'upload hang' 'destroy 409 2'
	start_audits --axes leakage
	wait_for 60 has_seen upload 3
	kill -INT "${AUDITS[@]}"
	await_audits 130
	assert_tidy
}

@test "the next audit removes what SIGKILL left, but only with the same key" {
	faults 'upload hang'
	start_audits --axes leakage
	wait_for 60 has_seen upload 3
	kill -KILL "${AUDITS[@]}"
	await_audits 137
	E2B_API_KEY=wrong-key SANDGAUGE_RUN_DIR=$PWD/runs-e2b run sandgauge audit none --axes stackability
	assert_contains "$output" 'may be left: E2B_API_KEY is not the key that created it'
	assert_equal "$(grep -c destroy requests)" 0
	assert_equal "$(grep -rl -e "$KEY" -e envd-fedcba runs-*)" ""
	sweep_each
	assert_tidy
}

@test "e2b's lease is renewed before a step that could outlast it" {
	PRODUCTS=(e2b)
	audit_each 0 --axes leakage --timeout 1h
	has_seen lease 1
}

@test "e2b on this machine needs its proxy named" {
	PRODUCTS=(e2b)
	E2B_SANDBOX_URL='' audit_each 2
	each_says 'set E2B_SANDBOX_URL'
}

@test "e2b is asked by its newer route, and by the older where the server lacks that" {
	PRODUCTS=(e2b)
	faults 'v2 405'
	audit_each 0 --axes leakage
	assert_equal "$(awk '$2 == "create" { print $3 }' requests | tail -n 2 | paste -sd' ')" '/v2/sandboxes /sandboxes'
	faults
	audit_each 3 --image absent
	each_says 'template not found'
}

@test "daytona's engine and class are what is evidenced, and else unknown" {
	PRODUCTS=(daytona)
	for case in container:'"container"' linux-vm:'"microvm"' android:null absent:null; do
		faults 'boot elsewhere' "class ${case%:*}"
		audit_each 0 --axes leakage
		each_has '.subject | [.engine, .version, .class]' "[null,null,${case#*:}]"
	done
	# A runc beside the runtime that is in use lends it nothing.
	faults 'runtime /bin/true'
	audit_each 0 --axes leakage
	each_has '.subject | [.engine, .version, .facts.runtime]' '[null,null,"/bin/true"]'
	faults 'class windows'
	audit_each 2
	each_says 'runs Windows'
}
