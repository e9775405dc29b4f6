# What goes wrong around any command: descriptors, the disk, a dying target, SIGKILL.
load ../lib/common
load ../lib/trace

commands() {
	cat <<-END
		seccomp -p $TARGET
		watch -p $TARGET -d 20ms
		audit -p $TARGET --axes stackability,cves
		doctor
		cves
		report $SAMPLES/formats/audit-1.json
		profile $SAMPLES/formats/trace-1.json
	END
}

@test "a full device or a closed pipe is never success" {
	hold "$FIXTURES/known_denials" gated
	mkfifo closed
	while read -r -a command; do
		run -3 bash -c 'exec "$@" >/dev/full' - sandgauge "${command[@]}" --json
		assert_contains "$output" "cannot write"
		run -3 bash -c 'exec 7<>closed >closed 7<&-; exec "$@"' - sandgauge "${command[@]}" --json
	done < <(commands)
}

@test "a full disk leaves the old file whole" {
	hold "$FIXTURES/known_denials" gated
	mkdir small
	while read -r -a command; do
		# shellcheck disable=SC2016 # for that shell
		run -0 unshare -m sh -c 'mount -t tmpfs -o size=4k small small; echo old >small/out.json
			"$@" -o small/out.json 2>/dev/null; echo $? $(ls -A small) $(cat small/out.json)' - \
			sandgauge "${command[@]}"
		# watch writes a stream, as it goes.
		[[ $output == "3 out.json old" || ${command[0]}$output == "watch3 out.json"* ]] ||
			fail "${command[0]}: $output"
	done < <(commands)
}

# bats test_tags=heavy
@test "with few descriptors, seccomp and audit give the usual answer or say what they lack" {
	use_plain_build # the sanitizers need descriptors of their own
	hold "$FIXTURES/known_denials" gated
	local limit answer='.union.count // [.axes.stackability.layers[].applied]' expected
	for command in seccomp "audit --axes stackability"; do
		read -ra command <<<"$command -p $TARGET --json"
		expected=$(sandgauge "${command[@]}" | jq -c "$answer")
		for limit in {4..16} 64; do
			status=0
			prlimit --nofile="$limit" sandgauge "${command[@]}" >out 2>error 3>&- 4>&- || status=$?
			((status != 127)) || continue # the loader found no descriptor
			((status == 0)) && [[ $(jq -c "$answer" out) == "$expected" ]] && continue
			grep -q "Too many open files" out error || fail "${command[0]}, $limit: $status $(<error) $(<out)"
		done
		assert_equal "$status" 0
	done
}

# bats test_tags=heavy
@test "a target that dies at any point of the attach gives a whole document or its name" {
	local round
	for round in {0..24}; do
		start sleep "0.$(printf %03d $((round * 5)))"
		run sandgauge trace -p "$STARTED" -d 10s -o "$OUT"
		if ((status == 0)); then
			assert_json "$OUT" '[.complete, .duration_s < 9, .totals.denied]' '[true,true,0]'
			rm "$OUT"
		else
			assert_equal "$status $output" "2 sandgauge: no living process has PID $STARTED"
			[[ ! -e $OUT ]]
		fi
	done
}

# bats test_tags=heavy
@test "SIGKILL at any point leaves a whole file or none" {
	local round
	mkdir results
	for round in {1..30}; do
		timeout -s KILL "0.$(printf %03d $((round * 5)))" sandgauge trace -o results/trace.json -- true || true
		[[ ! -e results/trace.json ]] || assert_json results/trace.json .complete true
		rm -f results/trace.json
		assert_equal "$(ls -A results)" ""
	done
}
